#include "torch.hpp"

#include "sampling.hpp"

#ifdef PLUGPU_BENCH_TORCH
#include <c10/core/DeviceGuard.h>
#endif

#ifdef PLUGPU_BENCH_TORCH_CUDA
#include <ATen/ops/from_blob.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAStream.h>

#include "memory_trace.hpp"
#include "thread_timing.hpp"
#endif

namespace plugpu::bench {

#ifdef PLUGPU_BENCH_TORCH

namespace {

double time_c10_guard(c10::Device device, std::uint64_t count) {
  return time_calls(count, [&device] {
    keep(device);
    const c10::DeviceGuard guard(device);
  });
}

}  // namespace

double torch_cpu_guard(std::uint64_t count) {
  return time_c10_guard(c10::Device(c10::kCPU), count);
}

const char* torch_version() {
  return PLUGPU_BENCH_TORCH;
}

#else

double torch_cpu_guard(std::uint64_t /*count*/) {
  throw Unavailable("PyTorch is not installed");
}

const char* torch_version() {
  return "";
}

#endif

#ifdef PLUGPU_BENCH_TORCH_CUDA

namespace {

namespace caching = c10::cuda::CUDACachingAllocator;

class LinkedTorchCuda final : public TorchCuda {
 public:
  LinkedTorchCuda() { caching::init(c10::cuda::device_count()); }

  double device_guard(std::uint64_t count) override { return time_c10_guard(device_, count); }

  double stream_guard(std::uint64_t count) override {
    return time_calls(count, [this] { const c10::StreamGuard guard(stream_); });
  }

  double current_stream(std::uint64_t count) override {
    const c10::StreamGuard guard(stream_);
    return time_calls(count, [] { keep(c10::cuda::getCurrentCUDAStream().stream()); });
  }

  double record_event(std::uint64_t count) override {
    c10::Event event(c10::kCUDA);
    event.record(stream_);
    return time_calls(count, [&] { event.record(stream_); });
  }

  double fresh_event(std::uint64_t count) override {
    return time_calls(count, [this] { c10::Event(c10::kCUDA).record(stream_); });
  }

  double allocate(std::size_t size, int threads, std::uint64_t count) override {
    return slowest_thread(threads, [&](const auto& start_together) {
      const c10::StreamGuard guard(c10::cuda::getStreamFromPool());
      const auto pair = [size] { keep(caching::get()->allocate(size)); };
      pair();
      start_together();
      return time_calls(count, pair);
    });
  }

  // What torch.norm(x).item() calls.
  double norm(float* values, std::size_t size, std::uint64_t count) override {
    const c10::StreamGuard guard(stream_);
    const at::Tensor x = at::from_blob(values, {static_cast<std::int64_t>(size)}, device_);
    return time_calls(count, [&x] { keep(at::linalg_vector_norm(x).item().toDouble()); });
  }

  double normal_bfloat16(void* values, std::size_t size, std::uint64_t count) override {
    const c10::StreamGuard guard(stream_);
    const at::Tensor x = at::from_blob(values, {static_cast<std::int64_t>(size)},
                                       at::TensorOptions(device_).dtype(at::kBFloat16));
    return time_calls(
        count, [&x] { x.normal_(); }, [this] { stream_.synchronize(); });
  }

  double peak_reserved(std::uint32_t seed) override {
    const c10::StreamGuard guard(stream_);
    caching::emptyCache();
    caching::resetPeakStats(device_.index());
    replay_memory_trace(seed, [](std::size_t size) { return caching::get()->allocate(size); });
    constexpr auto all_pools = static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE);
    const auto peak = caching::getDeviceStats(device_.index()).reserved_bytes[all_pools].peak;
    caching::emptyCache();
    return static_cast<double>(peak);
  }

 private:
  c10::Device device_{c10::kCUDA, 0};
  c10::Stream stream_ = c10::cuda::getStreamFromPool();
};

}  // namespace

TorchCuda& torch_cuda() {
  if (c10::cuda::device_count() == 0) {
    throw Unavailable("PyTorch sees no CUDA device");
  }
  static LinkedTorchCuda peer;
  return peer;
}

#else

TorchCuda& torch_cuda() {
  throw Unavailable("PyTorch for CUDA, or the CUDA Toolkit, is not installed");
}

#endif

}  // namespace plugpu::bench
