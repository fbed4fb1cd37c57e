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

class TwoVendors {
 public:
  Samples measure(Loop (TwoVendors::*peer)()) {
    const Loop ours = loop_of([this] {
      copy(destination_, source_);
      other_stream_.synchronize();
    });
    Samples samples = compare_times(ours, (this->*peer)());
    if (is_forwarded_) {
      samples.note =
          "no AMD GPU: the HIP plugin ran over a stand-in that forwards to CUDA, so both ends are "
          "one NVIDIA GPU and the copy uses the two directions of its one link";
    }
    return samples;
  }

  Loop in_turn() {
    return loop_of([this] {
      copy(down_, source_);
      gpu_.stream.synchronize();
      copy(destination_, down_);
      other_stream_.synchronize();
    });
  }

  // No copy at all, but the most that the links can carry: neither half waits for the other.
  Loop unrelated_halves() {
    return loop_of([this] {
      copy(down_, source_);
      copy(destination_, up_);
      gpu_.stream.synchronize();
      other_stream_.synchronize();
    });
  }

 private:
  OnGpu gpu_;
  bool is_forwarded_ = load_hip_forwarder();
  Device other_ = first_device_of("hip");
  Stream other_stream_{other_};
  StreamGuard on_other_stream_{other_stream_};
  Buffer<char> source_ = Buffer<char>::zeroed(gpu_.device, large_copy);
  Buffer<char> destination_ = Buffer<char>::zeroed(other_, large_copy);
  PinnedBuffer<char> down_{gpu_.device, large_copy};
  PinnedBuffer<char> up_{other_, large_copy};
};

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
       throughput_of(large_copy), 1.5, [] { return TwoVendors().measure(&TwoVendors::in_turn); }},
      {"Copy from cuda to hip, 256 MiB", "the limit: down and up at once",
       throughput_of(large_copy), no_target,
       [] { return TwoVendors().measure(&TwoVendors::unrelated_halves); }},
  };
}

}  // namespace plugpu::bench
