#pragma once

#include <plugpu/abi/ext/graph.h>

#include <memory>

#include "cuda_hip/scopes.hpp"

namespace plugpu::cuda_hip {

template <Adapter V>
class Graphs {
 public:
  // Only a relaxed capture may be ended by another thread, and leaves other threads' calls alone.
  static void graph_begin_capture(std::int32_t device, plugpu_native_stream stream) {
    const OnDevice<V> scope(device);
    check<V>(V::calls.begin_capture(Native{stream}, V::flags.relaxed_capture));
  }

  static void* graph_end_capture(std::int32_t device, plugpu_native_stream stream) {
    return graph_update(device, stream, nullptr);
  }

  static void* graph_update(std::int32_t device, plugpu_native_stream stream, void* earlier) {
    const OnDeviceBesideCaptures<V> scope(device);
    typename V::Graph graph = nullptr;
    check<V>(V::calls.end_capture(Native{stream}, &graph));
    const OnFailure discard([graph] { succeeded<V>(V::calls.graph_destroy(graph)); });
    if (earlier != nullptr && update_in_place(*static_cast<Captured*>(earlier), graph)) {
      return earlier;
    }
    auto captured = std::make_unique<Captured>(Captured{.first = graph, .latest = graph});
    check<V>(V::calls.graph_instantiate(&captured->executable, graph, 0));
    return captured.release();
  }

  static void* graph_native(std::int32_t /*device*/, void* graph) {
    return static_cast<Captured*>(graph)->executable;
  }

  static std::uint32_t graph_capture_flags(std::int32_t /*device*/) { return V::capture_flags(); }

  static void graph_launch(std::int32_t device, plugpu_native_stream stream, void* graph) {
    const OnStream<V> scope(device, stream);
    check<V>(V::calls.graph_launch(static_cast<Captured*>(graph)->executable, Native{stream}));
  }

  static void graph_destroy(std::int32_t device, void* graph) {
    const std::unique_ptr<Captured> captured(static_cast<Captured*>(graph));
    const OnDeviceBesideCaptures<V> scope(device);
    const auto first = V::calls.executable_destroy(captured->executable);
    drop_latest(*captured);
    const auto second = V::calls.graph_destroy(captured->first);
    check<V>(first);
    check<V>(second);
  }

  static std::int32_t graph_is_capturing(std::int32_t device, plugpu_native_stream stream) {
    if (!V::is_active(device)) {
      return 0;
    }
    const OnDevice<V> scope(device);
    if (stream == nullptr) {
      refuse_beside_blocking_capture<V>();
      return 0;
    }
    auto status = not_capturing;
    check<V>(V::calls.is_capturing(Native{stream}, &status));
    return status != not_capturing ? 1 : 0;
  }

  static void graph_on_graph_released(std::int32_t device, plugpu_native_stream stream,
                                      void (*release)(void*), void* user) {
    const auto& calls = V::calls;
    if (calls.capture_info == nullptr || calls.user_object_create == nullptr ||
        calls.user_object_release == nullptr || calls.graph_retain == nullptr) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "this driver does not tell when a graph is released");
    }
    const OnDeviceBesideCaptures<V> scope(device);
    auto status = not_capturing;
    typename V::Graph graph = nullptr;
    check<V>(calls.capture_info(Native{stream}, &status, nullptr, &graph, nullptr, nullptr));
    if (status == not_capturing || graph == nullptr) {
      throw sdk::Error(PLUGPU_INVALID_STATE, "the stream has no capture that is still valid");
    }
    attach(graph, Release{release, user});
  }

 private:
  // Some HIP runtimes use the first graph for as long as its executable form lives.
  struct Captured {
    typename V::Graph first;
    typename V::Graph latest;  // Whose work the executable form has now.
    typename V::Executable executable = nullptr;
    unsigned updates = 0;
  };

  struct Release {
    void (*function)(void*);
    void* user;
  };

  static constexpr auto not_capturing = typename V::CaptureStatus{};

  static bool update_in_place(Captured& captured, typename V::Graph graph) {
    if (!V::update_graph(captured.executable, captured.latest, graph, captured.updates)) {
      return false;
    }
    drop_latest(captured);
    captured.latest = graph;
    ++captured.updates;
    return true;
  }

  static void drop_latest(const Captured& captured) noexcept {
    if (captured.latest != captured.first) {
      succeeded<V>(V::calls.graph_destroy(captured.latest));
    }
  }

  static void run_release(void* release) {
    const std::unique_ptr<Release> owned(static_cast<Release*>(release));
    if (owned->function != nullptr) {
      owned->function(owned->user);
    }
  }

  static void attach(typename V::Graph graph, Release wanted) {
    constexpr unsigned destructor_is_not_synchronized = 1;
    constexpr unsigned move_reference = 1;
    auto* release = new Release{wanted};
    typename V::UserObject object = nullptr;
    {
      const OnFailure discard([release] { delete release; });
      check<V>(V::calls.user_object_create(&object, release, run_release, 1,
                                           destructor_is_not_synchronized));
    }
    const OnFailure disarm([release, object] {
      release->function = nullptr;
      succeeded<V>(V::calls.user_object_release(object, 1));
    });
    check<V>(V::calls.graph_retain(graph, object, 1, move_reference));
  }
};

}  // namespace plugpu::cuda_hip
