#include "ops/reduce.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <plugpu/sdk/reduce.hpp>

#include "memory/access.hpp"
#include "memory/allocator.hpp"
#include "runtime/current_streams.hpp"
#include "runtime/synchronize.hpp"
#include "transfer/staged_copy.hpp"

namespace plugpu::core {
namespace {

// What crosses between host and device does so in turns of this many values, which bounds the extra
// memory. It is fixed, since it decides the order of the additions.
constexpr std::size_t reduce_turn = std::size_t{1} << 23;

class SquareSum {
 public:
  SquareSum(Stream& stream, const Differences& terms)
      : stream_(stream),
        type_(terms.type),
        value_size_(sdk::real_size(terms.type)),
        values_(&stream.device, terms.values),
        host_values_(nullptr, terms.host_values),
        count_(terms.count) {}

  // Of the terms multiplied by `scale`.
  [[nodiscard]] double scaled(double scale) const {
    const Backend& backend = *stream_.device.backend;
    const bool has_entry = type_ == PLUGPU_TYPE_FLOAT32
                               ? backend.ext.reduce.sum_squares_f32 != nullptr
                               : backend.ext.reduce.sum_squares != nullptr;
    std::optional<double> sum;
    if (has_entry) {
      sum = host_values_.data == nullptr || backend.has(PLUGPU_PLUGIN_HOST_MEMORY)
                ? on_device(values_, host_values_.data, count_, scale)
                : after_upload(scale);
    }
    return sum ? *sum : after_download(scale);
  }

 private:
  // Nothing if the plugin lacks the type.
  [[nodiscard]] std::optional<double> on_device(Place first, const void* b, std::uint64_t count,
                                                double scale) const {
    const plugpu_ext_reduce& entries = stream_.device.backend->ext.reduce;
    const void* a = first.data;
    double sum = 0;
    const bool is_done =
        type_ == PLUGPU_TYPE_FLOAT32
            ? call_if_supported(stream_.device, "reduce_sum_squares_f32", entries.sum_squares_f32,
                                stream_.native, static_cast<const float*>(a),
                                static_cast<const float*>(b), count, &sum)
            : call_if_supported(stream_.device, "reduce_sum_squares", entries.sum_squares,
                                stream_.native, type_, a, b, count, scale, &sum);
    return is_done ? std::optional(sum) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> after_upload(double scale) const {
    const Allocation uploaded(allocate(stream_, std::min(count_, reduce_turn) * value_size_));
    stream_.wait();  // The upload may read at once what queued work has yet to write.
    double sum = 0;
    for (std::size_t first = 0; first < count_; first += reduce_turn) {
      const std::size_t length = std::min(reduce_turn, count_ - first);
      copy_pageable(stream_, {&stream_.device, uploaded.get()}, host_values_ + first * value_size_,
                    length * value_size_);
      const auto part = on_device(values_ + first * value_size_, uploaded.get(), length, scale);
      if (!part) {
        return std::nullopt;
      }
      sum += *part;
    }
    return sum;
  }

  [[nodiscard]] double after_download(double scale) const {
    const auto downloaded =
        std::make_unique_for_overwrite<std::byte[]>(std::min(count_, reduce_turn) * value_size_);
    double sum = 0;
    for (std::size_t first = 0; first < count_; first += reduce_turn) {
      const std::size_t length = std::min(reduce_turn, count_ - first);
      const std::size_t offset = first * value_size_;
      copy_pageable(stream_, {nullptr, downloaded.get()}, values_ + offset, length * value_size_);
      sum += sdk::sum_squares_of(
          type_, downloaded.get(),
          host_values_.data != nullptr ? host_values_.data + offset : nullptr, length, scale);
    }
    return sum;
  }

  Stream& stream_;
  plugpu_type type_;
  std::size_t value_size_;
  Place values_;
  Place host_values_;
  std::size_t count_;
};

// What brings the squares of doubles into range, given their plain sum. Each factor leaves room for
// 2^64 terms, and the square of the least subnormal number becomes a normal one.
double scale_for(double plain_sum) {
  constexpr double least_exact_sum = 0x1p-900;
  constexpr double factor = 0x1p600;
  if (std::isinf(plain_sum)) {
    return 1 / factor;
  }
  return plain_sum < least_exact_sum ? factor : 1;
}

}  // namespace

double root_of_squares(Device& device, const Differences& terms, std::size_t divisor) {
  const std::size_t value_size = sdk::real_size(terms.type);
  if (value_size == 0) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "cannot sum the squares of type {}: it must be FLOAT32, FLOAT64, FLOAT16 or BFLOAT16",
         terms.type);
  }
  if (terms.count == 0) {
    return 0;
  }
  const std::size_t size = bytes_of(terms.count, value_size);
  const Target target(current_stream(device));
  target.refuse_capture("a reduction, which waits for its result,");
  check_aligned(terms.values, value_size, "the array");
  const Outcome contents = use_device_range(target, terms.values, size, "the array");
  if (terms.host_values != nullptr) {
    check_aligned(terms.host_values, value_size, "the host's array");
    check_host_range(terms.host_values, size, "the host's array");
  }

  const SquareSum squares(target.stream, terms);
  double sum = 0;
  double scale = 1;
  synchronize_in(target.stream, contents, [&] {
    sum = squares.scaled(1);
    scale = terms.type == PLUGPU_TYPE_FLOAT64 ? scale_for(sum) : 1;
    if (scale != 1) {
      sum = squares.scaled(scale);
    }
  });
  return std::sqrt(sum / static_cast<double>(divisor)) / scale;
}

}  // namespace plugpu::core
