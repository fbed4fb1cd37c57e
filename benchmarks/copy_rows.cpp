// Copies. Both sides use the same memory, and each is timed until the data has arrived.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "peers/cuda.hpp"
#include "rows.hpp"

namespace plugpu::bench {
namespace {

constexpr std::size_t large_copy = 256 * mib;
constexpr std::size_t small_copy = 4 * kib;
constexpr Target as_fast_as_the_driver = 0.97;

enum class Place { pageable, pinned, device };

// Memory in one place, already touched so that no page fault is timed.
class CopyEnd {
 public:
  CopyEnd(Device gpu, Place place, std::size_t size) {
    if (place == Place::device) {
      on_device_ = Buffer<char>::zeroed(gpu, size);
      gpu.synchronize();
      data_ = on_device_.data();
      device_ = gpu.handle();
    } else if (place == Place::pinned) {
      pinned_ = PinnedBuffer<char>(gpu, size);
      std::ranges::fill(pinned_, 1);
      data_ = pinned_.data();
    } else {
      pageable_.assign(size, 1);
      data_ = pageable_.data();
    }
  }

  char* data() const { return data_; }
  plugpu_device device() const { return device_; }

 private:
  Buffer<char> on_device_;
  PinnedBuffer<char> pinned_;
  std::vector<char> pageable_;
  char* data_ = nullptr;
  plugpu_device device_ = PLUGPU_HOST;
};

Row copy_row(const char* name, Place from, Place to, std::size_t size, Target target) {
  const bool is_large = size == large_copy;
  const bool blocks = is_large && (from == Place::pageable || to == Place::pageable);
  return {name, blocks ? "cudaMemcpy" : "cudaMemcpyAsync",
          is_large ? throughput_of(size) : microseconds, target, [=] {
            const OnGpu gpu;
            const CopyEnd source(gpu.device, from, size);
            const CopyEnd destination(gpu.device, to, size);
            const auto peer_copy = blocks ? &Cuda::copy : &Cuda::copy_async;
            return compare_times(gpu.queued([&] {
              check(plugpu_copy(destination.device(), destination.data(), source.device(),
                                source.data(), size));
            }),
                                 cuda_loop([&](Cuda& peer) {
                                   (peer.*peer_copy)(destination.data(), source.data(), size);
                                 }));
          }};
}

// Without AMD's driver, loads the library that forwards HIP calls to CUDA. The HIP plugin prefers a
// runtime that the process already holds.
bool load_hip_forwarder() {
#ifdef PLUGPU_BENCH_HIP_FORWARDER
  return access("/dev/kfd", F_OK) != 0 && dlopen(PLUGPU_BENCH_HIP_FORWARDER, RTLD_NOW) != nullptr;
#else
  return false;
#endif
}

Samples measure_cross_vendor_copy() {
  const OnGpu gpu;
  const bool is_forwarded = load_hip_forwarder();
  const Device other = first_device_of("hip");
  const Stream other_stream(other);
  const StreamGuard on_other_stream(other_stream);
  const auto source = Buffer<char>::zeroed(gpu.device, large_copy);
  auto destination = Buffer<char>::zeroed(other, large_copy);
  PinnedBuffer<char> between(gpu.device, large_copy);

  Samples samples = compare_times(loop_of([&] {
                                    copy(destination, source);
                                    other_stream.synchronize();
                                  }),
                                  loop_of([&] {
                                    copy(between, source);
                                    gpu.stream.synchronize();
                                    copy(destination, between);
                                    other_stream.synchronize();
                                  }));
  if (is_forwarded) {
    samples.note =
        "no AMD GPU: the HIP plugin ran over a stand-in that forwards to CUDA, so both ends are "
        "one NVIDIA GPU and the copy uses the two directions of its link";
  }
  return samples;
}

}  // namespace

Rows copy_rows() {
  using enum Place;
  return {
      copy_row("Pageable to device, 256 MiB", pageable, device, large_copy, 3),
      copy_row("Device to pageable, 256 MiB", device, pageable, large_copy, 2),
      copy_row("Pinned to device, 256 MiB", pinned, device, large_copy, as_fast_as_the_driver),
      copy_row("Device to pinned, 256 MiB", device, pinned, large_copy, as_fast_as_the_driver),
      copy_row("Pageable to device, 4 KiB", pageable, device, small_copy, as_fast_as_the_driver),
      copy_row("Device to pageable, 4 KiB", device, pageable, small_copy, as_fast_as_the_driver),
      copy_row("Pinned to device, 4 KiB", pinned, device, small_copy, as_fast_as_the_driver),
      copy_row("Device to pinned, 4 KiB", device, pinned, small_copy, as_fast_as_the_driver),
      copy_row("Device to device, 4 KiB", device, device, small_copy, as_fast_as_the_driver),
      {"Copy from cuda to hip, 256 MiB", "down to pinned memory, then up",
       throughput_of(large_copy), 1.5, measure_cross_vendor_copy},
  };
}

}  // namespace plugpu::bench
