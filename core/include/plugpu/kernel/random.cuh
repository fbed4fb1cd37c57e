// plugpu's random numbers by position.
#ifndef PLUGPU_KERNEL_RANDOM_CUH
#define PLUGPU_KERNEL_RANDOM_CUH

#include <plugpu/kernel/integers.cuh>
#include <plugpu/kernel/traits.cuh>
#include <plugpu/sdk/random_math.hpp>

namespace plugpu {

// The values that a Generator in this state draws next. It is laid out like Generator::State, so a
// launch can pass `generator.state()` for it. The host then skips as many values as were used.
struct RandomSequence {
  uint64_t seed;
  uint64_t subsequence;
  uint64_t offset;

  // Each is element `index` of the Generator's draw of that name.
  PLUGPU_DEVICE_INLINE uint32_t bits(uint64_t index) const {
    return value(sdk::random::Bits{}, index);
  }
  PLUGPU_DEVICE_INLINE float uniform(uint64_t index, float low = 0.0F, float high = 1.0F) const {
    return detail::bit_cast<float>(value(sdk::random::Uniform(low, high), index));
  }
  PLUGPU_DEVICE_INLINE float normal(uint64_t index, float mean = 0.0F,
                                    float deviation = 1.0F) const {
    return detail::bit_cast<float>(value(sdk::random::Normal(mean, deviation), index));
  }

 private:
  template <class Distribution>
  PLUGPU_DEVICE_INLINE uint32_t value(const Distribution& distribution, uint64_t index) const {
    using sdk::random::words_per_block;
    const uint64_t position = offset + index;
    const auto words = sdk::random::block_at(
        seed, subsequence, Distribution::first_block | position / words_per_block);
    // Values come in pairs, and only one of the block's two pairs is worked out.
    const bool in_front = position % words_per_block < 2;
    const auto pair = distribution.template values<sdk::random::Scalar>(
        in_front ? words.x : words.z, in_front ? words.y : words.w);
    return position % 2 == 0 ? pair.first : pair.second;
  }
};

}  // namespace plugpu

#endif
