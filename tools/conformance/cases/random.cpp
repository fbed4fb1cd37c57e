#include <algorithm>
#include <array>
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
  float first = 0;   // The lower bound, or the mean.
  float second = 1;  // The upper bound, or the deviation.
};

constexpr Distribution raw_bits{"bits", PLUGPU_DRAW_BITS};
constexpr std::array distributions{
    raw_bits,
    Distribution{"uniform values", PLUGPU_DRAW_UNIFORM_F32},
    Distribution{"uniform values in a range", PLUGPU_DRAW_UNIFORM_F32, -2.5F, 7.1F},
    Distribution{"normal values", PLUGPU_DRAW_NORMAL_F32},
    Distribution{"scaled normal values", PLUGPU_DRAW_NORMAL_F32, 3.3F, 0.7F},
};

constexpr std::uint64_t wide_seed = 0x0123'4567'89ab'cdef;
constexpr std::uint64_t wide_subsequence = 0xfedc'ba98'7654'3210;

Words defined_draw(Generator::State from, const Distribution& distribution, std::size_t count) {
  Words words(count);
  sdk::draw_on_host({.struct_size = sizeof(plugpu_draw),
                     .kind = distribution.kind,
                     .seed = from.seed,
                     .subsequence = from.subsequence,
                     .offset = from.offset,
                     .count = count,
                     .low = distribution.first,
                     .high = distribution.second,
                     .mean = distribution.first,
                     .deviation = distribution.second},
                    words.data());
  return words;
}

void draw_into(BufferView<Word> words, Generator& generator, const Distribution& distribution) {
  const BufferView<float> values(words.device(), reinterpret_cast<float*>(words.data()),
                                 words.size());
  if (distribution.kind == PLUGPU_DRAW_BITS) {
    generator.bits(words);
  } else if (distribution.kind == PLUGPU_DRAW_UNIFORM_F32) {
    generator.uniform(values, distribution.first, distribution.second);
  } else {
    generator.normal(values, distribution.first, distribution.second);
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
  Words expected = sample(margin + count + margin);
  Buffer<Word> buffer = Buffer<Word>::from(device, expected);
  std::size_t position = margin;
  for (const std::size_t part : parts) {
    draw_into(buffer.view(position, part), generator, distribution);
    position += part;
  }
  const Words defined = defined_draw(from, distribution, count);
  std::copy(defined.begin(), defined.end(), &expected[margin]);
  expect_same(buffer.to_vector(), expected,
              fmt::format("after {} {} were drawn from offset {} in {} part(s), to element {}",
                          count, distribution.name, from.offset, parts.size(), margin));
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

CONFORMANCE_CASE(random, "a long draw of each kind has the defined bits") {
  constexpr std::size_t count = 300007;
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
    expect_same(bits.to_vector(),
                defined_draw({.seed = seed, .offset = offset}, raw_bits, usual_count), when);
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
      subject.device, defined_draw({.seed = wide_seed}, raw_bits, usual_count),
      [](Buffer<Word>& target) { Generator(wide_seed).bits(target); }, "a draw");
}

}  // namespace
}  // namespace plugpu::conformance
