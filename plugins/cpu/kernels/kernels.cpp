#include "kernels.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <plugpu/sdk/random.hpp>
#include <plugpu/sdk/reduce.hpp>

#include "paths.hpp"

namespace plugpu::cpu {
namespace {

// A task takes some tens of microseconds. With only a few of them, waking threads gains nothing.
constexpr std::uint64_t draw_task_length = std::uint64_t{1} << 16;
constexpr std::uint64_t fill_task_size = std::uint64_t{1} << 20;
constexpr std::uint64_t copy_task_size = std::uint64_t{1} << 19;
constexpr std::uint64_t fewest_parallel_tasks = 4;

// Calls `task(start, length)` for each piece of `total`.
template <class Task>
void for_each_piece(const plugpu_host& host, std::uint64_t total, std::uint64_t piece_length,
                    const Task& task) {
  auto run = [&](std::uint64_t index) {
    const sdk::DefaultFloatEnvironment environment;
    const std::uint64_t start = index * piece_length;
    task(start, std::min(piece_length, total - start));
  };
  const std::uint64_t count = (total + piece_length - 1) / piece_length;
  if (count < fewest_parallel_tasks) {
    for (std::uint64_t index = 0; index < count; ++index) {
      run(index);
    }
    return;
  }
  host.parallel_for(
      count, [](void* user, std::uint64_t index) { (*static_cast<decltype(run)*>(user))(index); },
      &run);
}

void draw_piece(const Path& path, plugpu_draw piece, std::byte* values) {
  const std::size_t value_size = sdk::value_size(piece);
  if (value_size == sizeof(double)) {
    sdk::draw_on_host(piece, values);
    return;
  }
  while (piece.count != 0) {
    const std::uint64_t skipped = piece.offset % sdk::random::words_per_block;
    plugpu_draw groups = piece;
    std::uint64_t drawn = 0;
    if (skipped == 0 && piece.count >= draw_group_length) {
      drawn = piece.count - piece.count % draw_group_length;
      groups.count = drawn;
      path.draw_groups(groups, values);
    } else {
      // A whole group on vectors costs less than a few values one by one.
      std::array<std::byte, draw_group_length * sizeof(std::uint32_t)> group;
      groups.offset -= skipped;
      groups.count = draw_group_length;
      path.draw_groups(groups, group.data());
      drawn = std::min(piece.count, draw_group_length - skipped);
      std::copy_n(&group[skipped * value_size], drawn * value_size, values);
    }
    piece.offset += drawn;
    piece.count -= drawn;
    values += drawn * value_size;
  }
}

// Adds up `sum_chunk(first, length)` over the SDK's chunks.
template <class SumChunk>
double sum_in_chunks(const plugpu_host& host, std::uint64_t count, const SumChunk& sum_chunk) {
  // The sums of the chunks are added in order, a batch at a time so that they fit on the stack.
  constexpr std::uint64_t chunks_per_batch = 1024;
  constexpr std::uint64_t chunk_length = sdk::reduce::chunk_length;

  const sdk::DefaultFloatEnvironment environment;
  std::array<double, chunks_per_batch> sums;
  // Volatile, or the last addition could be moved past the end of `environment`.
  volatile double sum = 0;
  for (std::uint64_t done = 0; done < count; done += chunks_per_batch * chunk_length) {
    const std::uint64_t batch_length = std::min(count - done, chunks_per_batch * chunk_length);
    for_each_piece(host, batch_length, chunk_length,
                   [&](std::uint64_t start, std::uint64_t length) {
                     sums[start / chunk_length] = sum_chunk(done + start, length);
                   });
    for (std::uint64_t chunk = 0; chunk * chunk_length < batch_length; ++chunk) {
      sum = sum + sums[chunk];
    }
  }
  return sum;
}

}  // namespace

void draw(const plugpu_host& host, const plugpu_draw& request, void* memory) noexcept {
  const Path& path = fastest_path();
  for_each_piece(
      host, request.count, draw_task_length, [&](std::uint64_t start, std::uint64_t length) {
        plugpu_draw piece = request;
        piece.offset += start;
        piece.count = length;
        draw_piece(path, piece, static_cast<std::byte*>(memory) + start * sdk::value_size(request));
      });
}

void fill(const plugpu_host& host, void* memory, std::uint64_t count, const void* pattern,
          std::uint32_t pattern_size) noexcept {
  constexpr std::size_t line_size = 64;
  std::array<unsigned char, line_size> repeated{};
  for (std::size_t at = 0; at < line_size; at += pattern_size) {
    std::memcpy(&repeated[at], pattern, pattern_size);
  }
  const bool is_one_byte = std::ranges::count(repeated, repeated.front()) == line_size;

  for_each_piece(host, count * pattern_size, fill_task_size,
                 [&](std::uint64_t start, std::uint64_t size) {
                   // A copy that the stores cannot alias stays in registers.
                   const auto line = repeated;
                   unsigned char* next = static_cast<unsigned char*>(memory) + start;
                   if (is_one_byte) {
                     std::memset(next, line.front(), size);
                     return;
                   }
                   for (; size >= line_size; size -= line_size, next += line_size) {
                     std::memcpy(next, line.data(), line_size);
                   }
                   std::memcpy(next, line.data(), size);
                 });
}

double sum_squares(const plugpu_host& host, const float* a, const float* b_or_null,
                   std::uint64_t count) noexcept {
  const Path& path = fastest_path();
  return sum_in_chunks(host, count, [&](std::uint64_t first, std::uint64_t length) {
    return path.sum_chunk(a + first, b_or_null != nullptr ? b_or_null + first : nullptr, length);
  });
}

double sum_squares(const plugpu_host& host, plugpu_type type, const void* a, const void* b_or_null,
                   std::uint64_t count, double scale) noexcept {
  return sum_in_chunks(host, count, [&](std::uint64_t first, std::uint64_t length) {
    const auto chunk_of = [&](const void* values) {
      return static_cast<const std::byte*>(values) + first * sdk::real_size(type);
    };
    return sdk::sum_squares_of(type, chunk_of(a),
                               b_or_null != nullptr ? chunk_of(b_or_null) : nullptr, length, scale);
  });
}

void copy_rows(const plugpu_host& host, const plugpu_strided_copy_arguments& copy) noexcept {
  const std::uint64_t rows_per_task = std::max<std::uint64_t>(copy_task_size / copy.row_size, 1);
  for_each_piece(host, copy.rows, rows_per_task, [&](std::uint64_t first, std::uint64_t rows) {
    for (std::uint64_t row = first; row < first + rows; ++row) {
      std::memcpy(static_cast<std::byte*>(copy.destination) + row * copy.destination_stride,
                  static_cast<const std::byte*>(copy.source) + row * copy.source_stride,
                  copy.row_size);
    }
  });
}

const char* instruction_set() noexcept {
  return fastest_path().name;
}

}  // namespace plugpu::cpu
