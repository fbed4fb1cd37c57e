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
