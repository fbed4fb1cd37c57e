#include "kernels/launches.hpp"

#include "sdk/draws.hpp"
#include "support/test.hpp"

namespace plugpu::test {
namespace {

namespace kernels = cuda_hip::kernels;

std::uint32_t draw_grid(std::uint64_t offset, std::uint64_t count) {
  return kernels::plan_draw(awkward_draw(PLUGPU_DRAW_BITS, offset, count), nullptr).grid;
}

TEST_CASE("a short draw gets a thread for each vector of the sequence that it touches") {
  constexpr std::uint64_t per_block = kernels::draw_threads * kernels::words_per_vector;
  CHECK(draw_grid(0, 1) == 1);
  CHECK(draw_grid(kernels::words_per_vector, per_block) == 1);
  CHECK(draw_grid(1, per_block) == 2);
  CHECK(draw_grid(UINT64_MAX - 1, 1) == 1);
  CHECK(draw_grid(0, kernels::longest_short_draw) == kernels::longest_short_draw / per_block);
}

TEST_CASE("a long draw gets a thread block for each tile of the sequence that it touches") {
  constexpr std::uint64_t tile = kernels::draw_tile_length;
  constexpr std::uint64_t tiles = kernels::longest_short_draw / tile + 1;
  CHECK(draw_grid(0, kernels::longest_short_draw + 1) == tiles);
  CHECK(draw_grid(tile, tiles * tile) == tiles);
  CHECK(draw_grid(tile - 1, tiles * tile) == tiles + 1);
  CHECK(draw_grid(UINT64_MAX - tiles * tile, tiles * tile) == tiles + 1);
}

TEST_CASE("no launch has more threads than HIP allows, or more sums than the scratch holds") {
  constexpr std::uint64_t vast = std::uint64_t{1} << 50;
  const auto draw = kernels::plan_draw(plain_draw(PLUGPU_DRAW_NORMAL_F32, 0, vast), nullptr);
  CHECK(std::uint64_t{draw.grid} * draw.block <= UINT32_MAX);
  CHECK(draw.arguments.count == vast);

  const std::uint32_t pattern = 0;
  const auto fill = kernels::plan_fill(nullptr, vast, &pattern, sizeof(pattern));
  CHECK(std::uint64_t{fill.grid} * fill.block <= UINT32_MAX);
  CHECK(fill.arguments.size == vast * sizeof(pattern));

  for (const std::uint32_t multiprocessors : {0U, 132U, UINT32_MAX}) {
    const auto sum = kernels::plan_sum_squares(
        PLUGPU_TYPE_FLOAT32, {nullptr, nullptr, vast, nullptr, 1}, multiprocessors);
    CHECK(sum.grid >= 1);
    CHECK(sum.grid * sizeof(double) <= kernels::sum_scratch_size);
  }
}

}  // namespace
}  // namespace plugpu::test
