// Copies. Both sides use the same memory, and each is timed until the data has arrived.

#include <algorithm>

#include "peers/cuda.hpp"
#include "rows.hpp"

namespace plugpu::bench {
namespace {

constexpr std::size_t large_copy = 256 * mib;
constexpr std::size_t small_copy = 4 * kib;
constexpr std::size_t strided_rows = 4096;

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

using PeerCopy = void (Cuda::*)(void*, const void*, std::size_t);

Samples measure_copy(Place from, Place to, std::size_t size, PeerCopy peer_copy) {
  const OnGpu gpu;
  const CopyEnd source(gpu.device, from, size);
  const CopyEnd destination(gpu.device, to, size);
  const Loop ours = gpu.queued([&] {
    check(plugpu_copy(destination.device(), destination.data(), source.device(), source.data(),
                      size));
  });
  return compare_times(ours, cuda_loop([&](Cuda& peer) {
                         (peer.*peer_copy)(destination.data(), source.data(), size);
                       }));
}

Row copy_row(const char* name, Place from, Place to, std::size_t size, Target target) {
  const bool is_large = size == large_copy;
  const bool blocks = is_large && (from == Place::pageable || to == Place::pageable);
  return {name, blocks ? "cudaMemcpy" : "cudaMemcpyAsync",
          is_large ? throughput_of(size) : microseconds, target,
          [=] { return measure_copy(from, to, size, blocks ? &Cuda::copy : &Cuda::copy_async); }};
}

Row pageable_row(const char* name, Place from, Place to, std::size_t first, std::size_t last,
                 Target target) {
  return {name, "cudaMemcpy", microseconds, target,
          by_size(first, last, bytes_label,
                  [=](std::size_t size) { return measure_copy(from, to, size, &Cuda::copy); })};
}

// From the left half of one matrix to the left third of another.
Samples measure_strided_copy(Place from, Place to, std::size_t row_size) {
  const OnGpu gpu;
  const CopyEnd source(gpu.device, from, strided_rows * 2 * row_size);
  const CopyEnd destination(gpu.device, to, strided_rows * 3 * row_size);
  const Loop ours = gpu.queued([&] {
    check(plugpu_copy_strided(destination.device(), destination.data(), 3 * row_size,
                              source.device(), source.data(), 2 * row_size, row_size,
                              strided_rows));
  });
  return compare_times(ours, cuda_loop([&](Cuda& peer) {
                         peer.copy_rows_async(destination.data(), 3 * row_size, source.data(),
                                              2 * row_size, row_size, strided_rows);
                       }));
}

Row strided_row(const char* route, Place from, Place to) {
  constexpr std::size_t narrowest = 16;
  const auto label = [](std::size_t size) {
    return size < kib ? fmt::format("{} B", size) : bytes_label(size);
  };
  return {fmt::format("Strided copy, 4,096 rows, {}", route), "cudaMemcpy2DAsync", microseconds,
          0.9, by_size(narrowest, 16 * kib, label, [=](std::size_t row_size) {
            return measure_strided_copy(from, to, row_size);
          })};
}

}  // namespace

Rows copy_rows() {
  using enum Place;
  return {
      pageable_row("Pageable to device", pageable, device, 4 * kib, mib, on_a_par),
      pageable_row("Pageable to device", pageable, device, 4 * mib, large_copy, 1.3),
      pageable_row("Device to pageable", device, pageable, 4 * kib, mib, on_a_par),
      pageable_row("Device to pageable", device, pageable, 4 * mib, large_copy, 1.3),
      copy_row("Pageable to device, 256 MiB", pageable, device, large_copy, 4.2),
      copy_row("Device to pageable, 256 MiB", device, pageable, large_copy, 2.6),
      copy_row("Pinned to device, 256 MiB", pinned, device, large_copy, on_a_par),
      copy_row("Device to pinned, 256 MiB", device, pinned, large_copy, on_a_par),
      copy_row("Pageable to device, 4 KiB", pageable, device, small_copy, on_a_par),
      copy_row("Device to pageable, 4 KiB", device, pageable, small_copy, on_a_par),
      copy_row("Pinned to device, 4 KiB", pinned, device, small_copy, on_a_par),
      copy_row("Device to pinned, 4 KiB", device, pinned, small_copy, on_a_par),
      copy_row("Device to device, 4 KiB", device, device, small_copy, on_a_par),
      strided_row("device to device", device, device),
      strided_row("pinned to device", pinned, device),
      strided_row("device to pinned", device, pinned),
      strided_row("pageable to device", pageable, device),
      strided_row("device to pageable", device, pageable),
  };
}

}  // namespace plugpu::bench
