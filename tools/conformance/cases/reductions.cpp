#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

using Floats = std::vector<float>;

// No worse than an answer that was rounded to a float a few times.
void expect_close(double actual, double expected, std::string_view what) {
  constexpr double tolerance = 1e-6;
  expect(std::abs(actual - expected) <= tolerance * expected, "{} is {}, not {}", what, actual,
         expected);
}

double summed_squares(std::span<const float> values, std::span<const float> others) {
  double sum = 0;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double difference =
        double{values[index]} - (others.empty() ? 0.0 : double{others[index]});
    sum += difference * difference;
  }
  return sum;
}

// The values start `margin` elements into their buffer, between NaNs that would spoil the sum.
void expect_reductions(Device device, const Floats& values, const Floats& others,
                       std::size_t margin, std::string_view what) {
  Floats padded(margin, std::numeric_limits<float>::quiet_NaN());
  padded.insert(padded.end(), values.begin(), values.end());
  padded.push_back(std::numeric_limits<float>::quiet_NaN());
  const Buffer<float> buffer = Buffer<float>::from(device, padded);
  const BufferView<const float> part = buffer.view(margin, values.size());
  const double count = values.empty() ? 1 : static_cast<double>(values.size());
  const std::string which = fmt::format("of {} {} at element {}", values.size(), what, margin);
  expect_close(norm(part), std::sqrt(summed_squares(values, {})), "the norm " + which);
  expect_close(rms_difference(part, others), std::sqrt(summed_squares(values, others) / count),
               "the rms difference " + which);
}

CONFORMANCE_CASE(reductions, "norm and rms difference match a reference at any length") {
  constexpr std::array<std::size_t, 7> counts{0, 1, 3, 33, 1025, 65537, 500009};
  for (const std::size_t count : counts) {
    const Floats values = sample_floats(count);
    const Floats others = sample_floats(count);
    for (const std::size_t margin : {0, 1}) {
      expect_reductions(subject.device, values, others, margin, "values");
    }
  }
}

CONFORMANCE_CASE(reductions, "extreme values neither overflow nor underflow") {
  using Limits = std::numeric_limits<float>;
  for (const float value : {Limits::max(), Limits::min(), Limits::denorm_min(), 0.0F}) {
    expect_reductions(subject.device, Floats(usual_count, value), Floats(usual_count, -value), 0,
                      fmt::format("times {}", value));
  }
  // In float arithmetic each small square would vanish beside the large one.
  constexpr std::size_t many = 100000;
  constexpr float dominant = 8192;
  Floats uneven(many, 1);
  uneven.front() = dominant;
  expect_reductions(subject.device, uneven, Floats(many), 0, "values of which one dominates");
}

// The values are fractions times `scale`, a power of two, so that the reference can do without it.
// As above, they lie between NaNs.
template <class T>
void expect_typed_reductions(Device device, const char* type, std::size_t count, std::size_t margin,
                             double scale = 1) {
  constexpr double tolerance = 1e-11;
  const Floats fractions = sample_floats(2 * count);
  std::vector<T> padded(margin + count + 1, T(std::numeric_limits<double>::quiet_NaN()));
  std::vector<T> others(count);
  double squares = 0;
  double squared_differences = 0;
  for (std::size_t index = 0; index < count; ++index) {
    padded[margin + index] = T(double{fractions[index]} * scale);
    // A third of a float has more digits than a float.
    others[index] = T(double{fractions[count + index]} / 3 * scale);
    const double value = static_cast<double>(padded[margin + index]) / scale;
    squares += value * value;
    squared_differences += std::pow(value - static_cast<double>(others[index]) / scale, 2);
  }
  const Buffer<T> buffer = Buffer<T>::from(device, padded);
  const auto expect_near = [&](double actual, double root, const char* what) {
    // A result among the subnormal numbers is as coarse as they are.
    const double slack = tolerance * root + std::numeric_limits<double>::denorm_min() / scale;
    expect(std::abs(actual / scale - root) <= slack,
           "the {} of {} values of {} around {}, at element {}, is {}, not {}", what, count, type,
           scale, margin, actual, root * scale);
  };
  expect_near(rms_difference(buffer.view(margin, count), others),
              std::sqrt(squared_differences / static_cast<double>(std::max<std::size_t>(count, 1))),
              "rms difference");
  expect_near(norm(buffer.view(margin, count)), std::sqrt(squares), "norm");
  expect(std::isnan(norm(buffer)), "the norm of values of {} that end in NaN is a number", type);
}

CONFORMANCE_CASE(reductions, "those of doubles and 16-bit values match a reference at any length") {
  constexpr std::array<std::size_t, 5> counts{0, 1, 33, 4096, 70001};
  for (const std::size_t count : counts) {
    for (const std::size_t margin : {0, 1}) {
      expect_typed_reductions<double>(subject.device, "double", count, margin);
      expect_typed_reductions<Float16>(subject.device, "Float16", count, margin);
      expect_typed_reductions<BFloat16>(subject.device, "BFloat16", count, margin);
    }
  }
}

CONFORMANCE_CASE(reductions, "extreme doubles and 16-bit values neither overflow nor underflow") {
  const Device device = subject.device;
  for (const double scale : {0x1p1015, 0x1p512, 0x1p-530, 0x1p-1060}) {
    expect_typed_reductions<double>(device, "double", usual_count, 0, scale);
  }
  for (const double scale : {0x1p15, 0x1p-20}) {
    expect_typed_reductions<Float16>(device, "Float16", usual_count, 0, scale);
  }
  for (const double scale : {0x1p127, 0x1p-130}) {
    expect_typed_reductions<BFloat16>(device, "BFloat16", usual_count, 0, scale);
  }

  // One difference is too large for a double, and then none is as large as its operands.
  constexpr double vast = 0x1p1023;
  constexpr double tiny = 0x1p-1000;
  const Buffer<double> values = Buffer<double>::from(device, std::array{vast, tiny, 0.0, 0.0});
  expect_close(rms_difference(values, std::array{-vast, 0.0, 0.0, 0.0}), vast,
               "the rms of a difference beyond all doubles");
  expect_close(rms_difference(values, std::array{vast, 0.0, 0.0, 0.0}), tiny / 2,
               "the rms of a tiny difference beside two equal, vast doubles");
  const std::array infinite{std::numeric_limits<double>::infinity(), 0.0, 0.0, 0.0};
  expect(std::isinf(rms_difference(values, infinite)), "an infinite difference was lost");
}

CONFORMANCE_CASE(reductions, "NaN and infinity are carried through from any position") {
  constexpr std::size_t count = 70001;
  const Floats finite = sample_floats(count);
  const Buffer<float> finite_buffer = Buffer<float>::from(subject.device, finite);
  for (const std::size_t position : {std::size_t{0}, count / 2, count - 1}) {
    Floats values = finite;
    values[position] = -std::numeric_limits<float>::infinity();
    const double infinite = norm(Buffer<float>::from(subject.device, values));
    expect(std::isinf(infinite), "with infinity at {}, the norm is {}", position, infinite);
    values[position] = std::numeric_limits<float>::quiet_NaN();
    const Buffer<float> buffer = Buffer<float>::from(subject.device, values);
    for (const double result :
         {norm(buffer), rms_difference(buffer, finite), rms_difference(finite_buffer, values)}) {
      expect(std::isnan(result), "with NaN at {}, a reduction gave {}", position, result);
    }
  }
}

CONFORMANCE_CASE(reductions, "the same values give the same bits, on any stream and thread") {
  constexpr std::size_t count = 300007;
  constexpr std::size_t threads = 3;
  constexpr int rounds = 4;
  const Floats values = sample_floats(count);
  const double first = norm(Buffer<float>::from(subject.device, values));
  on_threads(threads, [&](std::size_t) {
    const Stream stream(subject.device);
    const StreamGuard on_stream(stream);
    const Buffer<float> buffer = Buffer<float>::from(subject.device, values);
    for (int round = 0; round < rounds; ++round) {
      const double again = norm(buffer);
      expect(again == first, "one norm was {:a} and another {:a}", first, again);
    }
  });
}

CONFORMANCE_CASE(reductions, "one follows the stream's earlier work") {
  const Stream stream(subject.device);
  const StreamGuard on_stream(stream);
  Buffer<float> buffer = Buffer<float>::zeroed(subject.device, usual_count);
  expect_close(norm(buffer), 0, "the norm of zeros");
  const Floats values = sample_floats();
  LateWrite<float> earlier(stream, buffer, values);
  earlier.gate().open_soon();
  expect_close(norm(buffer), std::sqrt(summed_squares(values, {})), "the norm on a busy stream");
}

}  // namespace
}  // namespace plugpu::conformance
