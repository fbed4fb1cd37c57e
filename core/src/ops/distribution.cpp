#include "ops/distribution.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <plugpu/sdk/random.hpp>

#include "base/failure.hpp"
#include "base/sized.hpp"

namespace plugpu::core {
namespace {

struct DrawnType {
  plugpu_type type;
  const char* name;
  std::int32_t uniform;
  std::int32_t normal;
  double greatest;
  double most_deviations;  // No standard normal of ours lies further out.
};

constexpr std::array drawn_types{
    DrawnType{PLUGPU_TYPE_FLOAT32, "float", PLUGPU_DRAW_UNIFORM_F32, PLUGPU_DRAW_NORMAL_F32,
              std::numeric_limits<float>::max(), 6.77},
    DrawnType{PLUGPU_TYPE_FLOAT64, "double", PLUGPU_DRAW_UNIFORM_F64, PLUGPU_DRAW_NORMAL_F64,
              std::numeric_limits<double>::max(), 9.5},
    DrawnType{PLUGPU_TYPE_FLOAT16, "Float16", PLUGPU_DRAW_UNIFORM_F16, PLUGPU_DRAW_NORMAL_F16,
              0x1.ffcp15, 6.77},
    DrawnType{PLUGPU_TYPE_BFLOAT16, "BFloat16", PLUGPU_DRAW_UNIFORM_BF16, PLUGPU_DRAW_NORMAL_BF16,
              0x1.fep127, 6.77},
};

const DrawnType& drawn_type(plugpu_type type) {
  for (const DrawnType& known : drawn_types) {
    if (known.type == type) {
      return known;
    }
  }
  fail(PLUGPU_INVALID_ARGUMENT,
       "cannot draw values of type {}: it must be FLOAT32, FLOAT64, FLOAT16 or BFLOAT16", type);
}

plugpu_draw draw_of_kind(std::int32_t kind) {
  auto request = make_record<plugpu_draw>();
  request.kind = kind;
  return request;
}

// Volatile, or the rounding could be moved out of the scope of a DefaultFloatEnvironment.
float nearest_float(double value) {
  const volatile double wide = value;
  const volatile auto narrow = static_cast<float>(wide);
  return narrow;
}

template <typename Real>
void check_range(Real low, Real high) {
  if (!std::isfinite(high - low) || low >= high) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "cannot draw from [{}, {}): low must be below high, and their distance finite", low, high);
  }
}

void check_narrow_range(const DrawnType& drawn, float low, float high) {
  const auto ends = sdk::random::detail::Draws::ends_in_16_bits(drawn.uniform, low, high);
  if (double{low} < -drawn.greatest || double{high} > drawn.greatest || ends.first > ends.second) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "cannot draw from [{}, {}): both ends must fit a {}, and the range must hold one", low,
         high, drawn.name);
  }
}

template <typename Real>
void check_spread(const DrawnType& drawn, Real mean, Real deviation) {
  const double reach = std::abs(double{mean}) + drawn.most_deviations * double{deviation};
  if (std::isnan(reach) || deviation < 0 || reach > drawn.greatest) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "cannot draw with mean {} and deviation {}: the deviation must not be negative, and the "
         "values must fit a {}",
         mean, deviation, drawn.name);
  }
}

}  // namespace

plugpu_draw bits_distribution() {
  return draw_of_kind(PLUGPU_DRAW_BITS);
}

plugpu_draw uniform_distribution(plugpu_type type, double low, double high) {
  const DrawnType& drawn = drawn_type(type);
  plugpu_draw request = draw_of_kind(drawn.uniform);
  if (type == PLUGPU_TYPE_FLOAT64) {
    check_range(low, high);
    request.low_f64 = low;
    request.high_f64 = high;
    return request;
  }
  request.low = nearest_float(low);
  request.high = nearest_float(high);
  check_range(request.low, request.high);
  if (type != PLUGPU_TYPE_FLOAT32) {
    check_narrow_range(drawn, request.low, request.high);
  }
  return request;
}

plugpu_draw normal_distribution(plugpu_type type, double mean, double deviation) {
  const DrawnType& drawn = drawn_type(type);
  plugpu_draw request = draw_of_kind(drawn.normal);
  if (type == PLUGPU_TYPE_FLOAT64) {
    check_spread(drawn, mean, deviation);
    request.mean_f64 = mean;
    request.deviation_f64 = deviation;
    return request;
  }
  request.mean = nearest_float(mean);
  request.deviation = nearest_float(deviation);
  check_spread(drawn, request.mean, request.deviation);
  return request;
}

}  // namespace plugpu::core
