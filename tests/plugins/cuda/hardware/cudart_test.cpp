// Living beside a host that uses CUDA's runtime itself.

#include <cuda.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "plugins/cuda/hardware/hardware.hpp"

namespace plugpu::test {
namespace {

bool has_context(int device) {
  unsigned flags = 0;
  int active = 0;
  REQUIRE(call_loaded("libcuda.so.1", "cuDevicePrimaryCtxGetState", device, &flags, &active) == 0);
  return active != 0;
}

CUcontext thread_context() {
  CUcontext context = nullptr;
  REQUIRE(call_loaded("libcuda.so.1", "cuCtxGetCurrent", &context) == 0);
  return context;
}

float* allocate_with_cudart(std::size_t count) {
  void* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, count * sizeof(float)) == cudaSuccess);
  return static_cast<float*>(memory);
}

TEST_CASE("listing, querying and seeding leave no context") {
  const Device gpu = real_gpu();
  const Backend cuda = gpu.backend();
  for (const Device device : cuda.devices()) {
    CHECK_FALSE(device.name().empty());
    if (const auto memory = device.peek_memory_info()) {
      CHECK(memory->free <= memory->total);
    }
    device.check();
    device.synchronize();
  }
  CHECK(cuda.current_device() == gpu);
  cuda.manual_seed_all(1);
  for (int device = 0; device < cuda.device_count(); ++device) {
    CHECK_FALSE(has_context(device));
  }
  const Buffer<char> work(gpu, 1);
  CHECK(has_context(0));
}

TEST_CASE("a device's facts are those that cudart reports") {
  const Device gpu = real_gpu();
  const DeviceInfo info = gpu.info();
  cudaDeviceProp facts{};
  REQUIRE(cudaGetDeviceProperties(&facts, 0) == cudaSuccess);
  CHECK(gpu.name() == facts.name);
  CHECK(gpu.architecture() == std::to_string(facts.major * 10 + facts.minor));
  CHECK(info.memory_total == facts.totalGlobalMem);
  CHECK(info.max_shared_memory_per_block == facts.sharedMemPerBlockOptin);
  CHECK(Device::parse(gpu.uuid()) == gpu);
  int index = -1;
  CHECK(cudaDeviceGetByPCIBusId(&index, info.pci_address) == cudaSuccess);
  CHECK(index == 0);

  int least = 0;
  int greatest = 0;
  int priority = 0;
  REQUIRE(cudaDeviceGetStreamPriorityRange(&least, &greatest) == cudaSuccess);
  const Stream urgent(gpu, info.highest_priority);
  REQUIRE(cudaStreamGetPriority(urgent.native<cudaStream_t>(), &priority) == cudaSuccess);
  CHECK(priority == greatest);
}

TEST_CASE("a host's own cudaSetDevice, cudaMalloc and launches work inside and between guards") {
  const Device gpu = real_gpu();
  constexpr std::size_t count = 1000;
  const Stream stream(gpu);
  float* inside = nullptr;
  {
    const DeviceGuard guard(gpu);
    inside = allocate_with_cudart(count);
    fill(BufferView(gpu, inside, count), 1.0F);
    CHECK(add_on_device(inside, count, 2.0F, nullptr) == cudaSuccess);
  }
  CHECK(thread_context() == nullptr);

  float* between = allocate_with_cudart(count);
  copy(BufferView(gpu, between, count), BufferView(gpu, inside, count));
  CHECK(add_on_device(between, count, 4.0F, nullptr) == cudaSuccess);
  CHECK(thread_context() == gpu.native_context<CUcontext>());
  stream.wait(gpu.default_stream().record());
  {
    const StreamGuard guard(stream);
    CHECK(cudaSetDevice(0) == cudaSuccess);
    CHECK(add_on_device(between, count, 8.0F, stream.native<cudaStream_t>()) == cudaSuccess);
    CHECK(BufferView(gpu, between, count).to_vector() == std::vector(count, 15.0F));
  }
  CHECK(cudaFree(inside) == cudaSuccess);
  CHECK(cudaFree(between) == cudaSuccess);
}

TEST_CASE("a host's own context is restored, and its streams are refused") {
  const Device gpu = real_gpu();
  CUcontext own = nullptr;
  CUstream foreign = nullptr;
  REQUIRE(call_loaded("libcuda.so.1", "cuCtxCreate_v2", &own, 0U, 0) == 0);
  REQUIRE(call_loaded("libcuda.so.1", "cuStreamCreate", &foreign, 0U) == 0);
  {
    const DeviceGuard guard(gpu);
    CHECK(guard.original() == gpu);
    CHECK(thread_context() == gpu.native_context<CUcontext>());
  }
  CHECK(Buffer<int>::zeroed(gpu, 2).to_vector() == std::vector{0, 0});
  CHECK(status_of([&] { Stream::adopt(gpu, foreign); }) == Status::wrong_device);
  CHECK(Stream::adopt(gpu, cudaStreamPerThread).view() == gpu.per_thread_stream());
  CHECK(Stream::adopt(gpu, cudaStreamLegacy).native() == nullptr);
  CHECK(thread_context() == own);
}

TEST_CASE("running out of memory leaves nothing set for the host") {
  const Device gpu = real_gpu();
  CHECK(status_of([&] { Buffer<char>(gpu, gpu.info().memory_total * 2); }) ==
        Status::out_of_memory);
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(Buffer<int>::from(gpu, {1, 2}).to_vector() == std::vector{1, 2});
}

TEST_CASE("pageable host memory is free to use when a copy behind a busy stream returns") {
  const Device gpu = real_gpu();
  const Stream stream(gpu);
  const StreamGuard guard(stream);
  for (const std::size_t count : {1U, 10'000U, 200'000U}) {
    Buffer<int> buffer(gpu, count);
    std::vector<int> values(count, 1);
    const KernelGate gate(stream);
    const auto opener = gate.open_soon();
    copy(buffer, values);
    std::fill(values.begin(), values.end(), 2);
    copy(values, buffer);
    CHECK((values == std::vector(count, 1)));
  }
}

TEST_CASE("a capture that the host began survives our allocator and first uses on any thread") {
  const Device gpu = real_gpu();
  constexpr std::size_t count = 1 << 22;
  cudaStream_t native = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&native, cudaStreamNonBlocking) == cudaSuccess);
  float* result = allocate_with_cudart(count);
  const Stream adopted = Stream::adopt(gpu, native);
  const Stream beside(gpu);
  const auto use_beside = [&] {
    const StreamGuard guard(beside);
    Buffer<float> values(gpu, count);
    PinnedBuffer<float> pinned(gpu, count);
    fill(values, 0.5F);
    copy(pinned, values);
    beside.record().synchronize();
    return pinned[count - 1] == 0.5F && norm(values) == std::sqrt(count / 4.0) &&
           gpu.memory_info().free > 0;
  };

  REQUIRE(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK(adopted.is_capturing());
  bool worked_elsewhere = false;
  std::thread([&] { worked_elsewhere = use_beside(); }).join();
  CHECK(worked_elsewhere);
  CHECK(use_beside());
  {
    const StreamGuard guard(adopted);
    Buffer<float> temporary(gpu, count);
    fill(temporary, 3.0F);
    CHECK(add_on_device(temporary.data(), count, 1.0F, native) == cudaSuccess);
    copy(BufferView(gpu, result, count), temporary);
  }
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaStreamEndCapture(native, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess);
  CHECK(cudaGraphDestroy(graph) == cudaSuccess);

  // The graph's temporary must not be handed out again while the graph can run.
  const StreamGuard guard(adopted);
  gpu.trim();
  const auto later = Buffer<float>::zeroed(gpu, count);
  REQUIRE(cudaGraphLaunch(executable, native) == cudaSuccess);
  CHECK((BufferView(gpu, result, count).to_vector() == std::vector(count, 4.0F)));
  CHECK(norm(later) == 0);

  const std::uint64_t held = gpu.memory_stats().reserved_bytes;
  CHECK(cudaGraphExecDestroy(executable) == cudaSuccess);
  CHECK(eventually([&] {
    gpu.trim();
    return gpu.memory_stats().reserved_bytes < held;
  }));
}

TEST_CASE("AMD's real runtime loads beside the real NVIDIA driver") {
  const Device gpu = real_gpu();
  const auto before = Buffer<int>::from(gpu, {1, 2});
  const Backend hip = backend("hip");
  if (hip.status() == Status::no_driver || hip.status() == Status::no_plugin) {
    skip("ROCm's HIP runtime is not installed");
  }
  INFO(hip.why_unavailable());
  CHECK((hip.is_available() || hip.status() == Status::no_device));
  CHECK(hip.runtime_version().major >= 5);
  CHECK(before.to_vector() == std::vector{1, 2});
}

}  // namespace
}  // namespace plugpu::test
