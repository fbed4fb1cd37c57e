#pragma once

#include <plugpu/abi/ext/graph.h>

#include <cstdint>

namespace plugpu::cpu {

// The entries of the graph extension. A capture takes the tasks that its streams are given, so no
// operation has to know of it.
struct Graphs {
  using Index = std::int32_t;
  using NativeStream = plugpu_native_stream;

  static void graph_begin_capture(Index device, NativeStream stream);
  static void* graph_end_capture(Index device, NativeStream stream);
  static void* graph_update(Index device, NativeStream stream, void* earlier);
  static void graph_launch(Index device, NativeStream stream, void* graph);
  static void graph_destroy(Index device, void* graph) noexcept;
  static std::int32_t graph_is_capturing(Index device, NativeStream stream) noexcept;
  static std::uint32_t graph_capture_flags(Index /*device*/) noexcept {
    return PLUGPU_CAPTURE_MULTI_STREAM | PLUGPU_CAPTURE_ALLOWS_FREES;
  }
};

}  // namespace plugpu::cpu
