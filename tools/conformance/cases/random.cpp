#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <plugpu/sdk/random.hpp>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/ordering.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

struct Distribution {
  const char* name;
  std::int32_t kind;
  double first = 0;   // The lower bound, or the mean.
  double second = 1;  // The upper bound, or the deviation.
};

constexpr Distribution raw_bits{"bits", PLUGPU_DRAW_BITS};
constexpr std::array distributions{
    raw_bits,
    Distribution{"uniform values", PLUGPU_DRAW_UNIFORM_F32},
    Distribution{"uniform values in a range", PLUGPU_DRAW_UNIFORM_F32, -2.5, 7.1},
    Distribution{"normal values", PLUGPU_DRAW_NORMAL_F32},
    Distribution{"scaled normal values", PLUGPU_DRAW_NORMAL_F32, 3.3, 0.7},
    Distribution{"uniform doubles", PLUGPU_DRAW_UNIFORM_F64, -2.5, 7.1},
    Distribution{"normal doubles", PLUGPU_DRAW_NORMAL_F64, 3.3, 0.7},
    // Small enough for many values to be subnormal, and for some to be held within the range.
    Distribution{"uniform Float16 values", PLUGPU_DRAW_UNIFORM_F16, -1e-4, 3e-4},
    Distribution{"normal Float16 values", PLUGPU_DRAW_NORMAL_F16, 1e-4, 3e-3},
    Distribution{"uniform BFloat16 values", PLUGPU_DRAW_UNIFORM_BF16, -2.51, 7.1},
    Distribution{"normal BFloat16 values", PLUGPU_DRAW_NORMAL_BF16, 0.3, 2.7},
};

constexpr std::uint64_t wide_seed = 0x0123'4567'89ab'cdef;
constexpr std::uint64_t wide_subsequence = 0xfedc'ba98'7654'3210;

plugpu_draw described_draw(Generator::State from, const Distribution& distribution,
                           std::size_t count) {
  const auto first = static_cast<float>(distribution.first);
  const auto second = static_cast<float>(distribution.second);
  return {.struct_size = sizeof(plugpu_draw),
          .kind = distribution.kind,
          .seed = from.seed,
          .subsequence = from.subsequence,
          .offset = from.offset,
          .count = count,
          .low = first,
          .high = second,
          .mean = first,
          .deviation = second,
          .low_f64 = distribution.first,
          .high_f64 = distribution.second,
          .mean_f64 = distribution.first,
          .deviation_f64 = distribution.second};
}

Words defined_bits(Generator::State from) {
  Words words(usual_count);
  sdk::draw_on_host(described_draw(from, raw_bits, words.size()), words.data());
  return words;
}

template <class T>
BufferView<T> seen_as(BufferView<Byte> bytes) {
  return {bytes.device(), reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

void draw_into(BufferView<Byte> bytes, Generator& generator, const Distribution& distribution) {
  const auto [name, kind, first, second] = distribution;
  const auto narrow = [](double value) { return static_cast<float>(value); };
  switch (kind) {
    case PLUGPU_DRAW_UNIFORM_F32:
      return generator.uniform(seen_as<float>(bytes), narrow(first), narrow(second));
    case PLUGPU_DRAW_NORMAL_F32:
      return generator.normal(seen_as<float>(bytes), narrow(first), narrow(second));
    case PLUGPU_DRAW_UNIFORM_F64:
      return generator.uniform(seen_as<double>(bytes), first, second);
    case PLUGPU_DRAW_NORMAL_F64:
      return generator.normal(seen_as<double>(bytes), first, second);
    case PLUGPU_DRAW_UNIFORM_F16:
      return generator.uniform(seen_as<Float16>(bytes), first, second);
    case PLUGPU_DRAW_NORMAL_F16:
      return generator.normal(seen_as<Float16>(bytes), first, second);
    case PLUGPU_DRAW_UNIFORM_BF16:
      return generator.uniform(seen_as<BFloat16>(bytes), first, second);
    case PLUGPU_DRAW_NORMAL_BF16:
      return generator.normal(seen_as<BFloat16>(bytes), first, second);
    default:
      return generator.bits(seen_as<Word>(bytes));
  }
}

// Draws the parts one after another into the middle of a buffer.
void expect_defined_draw(Device device, Generator generator, const Distribution& distribution,
                         std::initializer_list<std::size_t> parts, std::size_t margin = 0) {
  const Generator::State from = generator.state();
  std::size_t count = 0;
  for (const std::size_t part : parts) {
    count += part;
  }
  const plugpu_draw defined = described_draw(from, distribution, count);
  const std::size_t size = sdk::value_size(defined);
  Bytes expected = sample<Byte>((margin + count + margin) * size);
  Buffer<Byte> buffer = Buffer<Byte>::from(device, expected);
  std::size_t position = margin;
  for (const std::size_t part : parts) {
    draw_into(buffer.view(position * size, part * size), generator, distribution);
    position += part;
  }
  sdk::draw_on_host(defined, &expected[margin * size]);
  const Bytes drawn = buffer.to_vector();
  expect_same_bytes(
      std::as_bytes(std::span(drawn)), std::as_bytes(std::span(expected)), size,
      fmt::format("after {} {} were drawn from offset {} in {} part(s), to element {}", count,
                  distribution.name, from.offset, parts.size(), margin));
  expect(generator.offset() == from.offset + count, "drawing {} values moved the offset by {}",
         count, generator.offset() - from.offset);
}

CONFORMANCE_CASE(random, "bits and uniform values are the known answers of Philox4x32-10") {
  struct KnownAnswer {
    std::uint64_t seed;
    std::uint64_t subsequence;
    std::array<Word, 5> words;
  };
  // From cuRAND's device API.
  constexpr std::array<KnownAnswer, 3> answers{{
      {0, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8, 0xf8e4cca4}},
      {42, 0, {0x9ceaf053, 0x77f5493b, 0x12bf50ad, 0x5742b3d7, 0xfcdb2127}},
      {42, 7, {0x67ee6f2c, 0xe55410cc, 0x6c7eca35, 0x557398d3, 0xe5dde940}},
  }};
  constexpr int dropped_bits = 8;
  constexpr float uniform_step = 0x1p-24F;
  for (const auto& [seed, subsequence, words] : answers) {
    const std::string sequence = fmt::format("of seed {} and subsequence {}", seed, subsequence);
    Buffer<Word> bits(subject.device, words.size());
    Generator(seed, subsequence).bits(bits);
    expect_same(bits.to_vector(), words, "in the bits " + sequence);

    Buffer<float> uniform(subject.device, words.size());
    Generator(seed, subsequence).uniform(uniform);
    std::vector<float> expected(words.size());
    std::transform(words.begin(), words.end(), expected.begin(), [](Word word) {
      return static_cast<float>(word >> dropped_bits) * uniform_step;
    });
    expect_same(uniform.to_vector(), expected, "in the uniform values " + sequence);
  }
}

// Value `index` of a standard draw, from the generator's words and the C library's functions.
struct PlainValues {
  double uniform;
  double normal;
};

PlainValues plain_values(std::uint64_t seed, std::size_t index) {
  constexpr std::uint64_t further_blocks = 1ULL << 62;
  constexpr double word_step = 0x1p-32;
  constexpr double quarter_turn = std::numbers::pi / 2;
  const auto word_at = [seed](std::uint64_t first_block, std::size_t position) {
    const auto block = sdk::random::block_at(seed, 0, first_block + position / 4);
    return std::array{block.x, block.y, block.z, block.w}.at(position % 4);
  };
  const auto fraction = [&](std::uint64_t first_block, std::size_t position) {
    return (word_at(first_block + further_blocks, position) + 0.5) * word_step;
  };
  constexpr std::uint64_t normals = sdk::random::first_normal_block;
  const std::size_t pair = index / 2 * 2;
  const double u = (word_at(normals, pair) + fraction(normals, pair)) * word_step;
  const Word turn = word_at(normals, pair + 1);
  const double angle = (static_cast<std::int32_t>(turn << 2U) + 4 * fraction(normals, pair + 1)) *
                       word_step * quarter_turn;
  const bool is_sine = ((turn >> 30U) + index) % 2 == 1;
  const double size = std::sqrt(-2 * std::log(u)) * (is_sine ? std::sin(angle) : std::cos(angle));
  return {(word_at(0, index) + fraction(0, index)) * word_step, (turn >> 31U) != 0 ? -size : size};
}

// `tolerance` is for values up to 1, and grows with larger ones.
template <class T>
void expect_near_plain_values(Device device, const char* type, double tolerance) {
  Buffer<T> buffer(device, usual_count);
  Generator(wide_seed).uniform(buffer);
  const std::vector<T> uniform = buffer.to_vector();
  Generator(wide_seed).normal(buffer);
  const std::vector<T> normal = buffer.to_vector();
  for (std::size_t index = 0; index < usual_count; ++index) {
    const auto expect_near = [&](double actual, double expected, const char* draw) {
      expect(std::abs(actual - expected) <= tolerance * std::max(1.0, std::abs(expected)),
             "value {} of a {} draw of {} is {}, not about {}", index, draw, type, actual,
             expected);
    };
    const PlainValues plain = plain_values(wide_seed, index);
    expect_near(static_cast<double>(uniform[index]), plain.uniform, "uniform");
    expect_near(static_cast<double>(normal[index]), plain.normal, "normal");
  }
}

CONFORMANCE_CASE(random, "draws of every type are those of a reference in double precision") {
  constexpr double double_tolerance = 1e-13;
  constexpr double float_tolerance = 1e-6;
  constexpr double float16_tolerance = 0x1p-10;
  constexpr double bfloat16_tolerance = 0x1p-7;
  expect_near_plain_values<double>(subject.device, "double", double_tolerance);
  expect_near_plain_values<float>(subject.device, "float", float_tolerance);
  expect_near_plain_values<Float16>(subject.device, "Float16", float16_tolerance);
  expect_near_plain_values<BFloat16>(subject.device, "BFloat16", bfloat16_tolerance);
}

CONFORMANCE_CASE(random, "a long draw of each kind has the defined bits") {
  constexpr std::size_t count = 270007;
  for (const Distribution& distribution : distributions) {
    expect_defined_draw(subject.device, Generator(wide_seed, wide_subsequence), distribution,
                        {count});
  }
}

CONFORMANCE_CASE(random, "any split and alignment gives the same bits, and writes no others") {
  constexpr std::array<std::size_t, 4> margins{1, 2, 3, 4};
  constexpr std::size_t long_part = 4099;
  for (const Distribution& distribution : distributions) {
    for (const std::size_t margin : margins) {
      expect_defined_draw(subject.device, Generator(wide_seed), distribution,
                          {1, 0, 2, usual_count, 1, 3, long_part, 4, 2}, margin);
    }
  }
}

CONFORMANCE_CASE(random, "offsets past 32 bits carry properly") {
  // Where the offset, and then the number of the block, outgrow a word; and near the very end.
  constexpr std::array<std::uint64_t, 3> boundaries{1ULL << 32, 1ULL << 34,
                                                    UINT64_MAX - usual_count};
  for (const std::uint64_t boundary : boundaries) {
    Generator generator(wide_seed, wide_subsequence);
    generator.set_offset(boundary - usual_count / 2 - 1);
    for (const Distribution& distribution : distributions) {
      expect_defined_draw(subject.device, generator, distribution, {usual_count});
    }
  }
}

CONFORMANCE_CASE(random, "seeding restarts the default generator") {
  const auto expect_next = [&](std::uint64_t seed, std::uint64_t offset, const char* when) {
    Buffer<Word> bits(subject.device, usual_count);
    subject.device.default_generator().bits(bits);
    expect_same(bits.to_vector(), defined_bits({.seed = seed, .offset = offset}), when);
  };
  expect_next(0, 0, "before any seed");
  subject.backend().manual_seed_all(wide_seed);
  expect_next(wide_seed, 0, "after manual_seed_all");
  expect_next(wide_seed, usual_count, "in a second draw");
  const DeviceGuard on_device(subject.device);
  subject.backend().manual_seed(wide_seed);
  expect_next(wide_seed, 0, "after manual_seed with the same seed");
}

CONFORMANCE_CASE(random, "a draw happens in stream order") {
  expect_write_in_stream_order<Word>(
      subject.device, defined_bits({.seed = wide_seed}),
      [](Buffer<Word>& target) { Generator(wide_seed).bits(target); }, "a draw");
}

}  // namespace
}  // namespace plugpu::conformance
