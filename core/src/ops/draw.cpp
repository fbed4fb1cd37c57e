#include "ops/draw.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <plugpu/sdk/random.hpp>

#include "memory/access.hpp"
#include "platform/workers.hpp"
#include "runtime/current_streams.hpp"
#include "transfer/staged_copy.hpp"

namespace plugpu::core {
namespace {

plugpu_draw part_of(plugpu_draw whole, std::uint64_t first, std::uint64_t most) {
  whole.offset += first;
  whole.count = std::min(most, whole.count - first);
  return whole;
}

void draw_into_host(const plugpu_draw& request, std::byte* values) {
  static constexpr std::uint64_t task_size = 1 << 16;
  struct Job {
    const plugpu_draw& request;
    std::byte* values;
  } job{request, values};
  const auto task = [](void* user, std::uint64_t index) {
    const Job& whole = *static_cast<Job*>(user);
    const std::uint64_t first = index * task_size;
    sdk::draw_on_host(part_of(whole.request, first, task_size),
                      whole.values + first * sdk::value_size(whole.request));
  };
  parallel_for((request.count + task_size - 1) / task_size, task, &job);
}

void draw_into_device(Stream& stream, const plugpu_draw& request, Place destination) {
  const Device& device = stream.device;
  if (call_if_supported(device, "random_draw", device.backend->ext.random.draw, stream.native,
                        &request, static_cast<void*>(destination.data))) {
    return;
  }
  constexpr std::uint64_t turn = 1 << 20;
  const std::size_t drawn_size = sdk::value_size(request);
  const auto buffer =
      std::make_unique_for_overwrite<std::byte[]>(std::min(turn, request.count) * drawn_size);
  const Place on_host(nullptr, buffer.get());
  for (std::uint64_t first = 0; first < request.count; first += turn) {
    const plugpu_draw part = part_of(request, first, turn);
    draw_into_host(part, on_host.data);
    copy_pageable(stream, destination + first * drawn_size, on_host, part.count * drawn_size);
  }
}

}  // namespace

void draw(Generator& generator, plugpu_draw request, Place destination) {
  const char* role = "the memory to draw into";
  const std::size_t drawn_size = sdk::value_size(request);
  const std::size_t size = bytes_of(request.count, drawn_size);
  check_aligned(destination.data, drawn_size, role);
  std::optional<Target> target;
  Outcome before;
  if (destination.device == nullptr) {
    check_host_range(destination.data, size, role);
  } else {
    target.emplace(current_stream(*destination.device));
    target->refuse_capture("a random draw, whose replays would all give the same numbers,");
    before = use_device_range(*target, destination.data, size, role);
  }

  const GeneratorState state = take_values(generator, request.count);
  request.seed = state.seed;
  request.subsequence = state.subsequence;
  request.offset = state.offset;
  try {
    if (target) {
      draw_into_device(target->stream, request, destination);
      note_written(*target, destination.data, size, before, {});
    } else {
      draw_into_host(request, destination.data);
    }
  } catch (...) {
    return_values(generator, state, request.count);
    throw;
  }
}

}  // namespace plugpu::core
