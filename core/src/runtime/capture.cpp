#include "runtime/capture.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

#include "backend/dispatch.hpp"
#include "diagnostics/attempt.hpp"
#include "platform/fork.hpp"
#include "runtime/capture_exclusion.hpp"
#include "runtime/capture_forks.hpp"
#include "runtime/cleanup_thread.hpp"
#include "runtime/own_capture.hpp"
#include "runtime/target.hpp"

namespace plugpu::core {
namespace {

// Null if the stream is listed already.
OwnCapture* list_capture(Stream& stream) {
  OwnCapture made;
  made.origin = stream.shared_from_this();
  made.order.add(stream.id);
  auto& all = immortal<OwnCaptures>();
  const std::lock_guard guard(all.lock);
  if (stream.in_our_capture() || all.by_stream.contains(&stream)) {
    return nullptr;
  }
  OwnCapture& listed = all.by_stream.emplace(&stream, std::move(made)).first->second;
  ++stream.state.captures;
  return &listed;
}

void leave_streams(const OwnCapture& capture) noexcept {
  for (const auto& fork : capture.forks) {
    fork->capture = nullptr;
  }
  capture.origin->capture = nullptr;
  --capture.origin->state.captures;
}

GraphResources unlist_capture(Stream& stream) {
  auto& all = immortal<OwnCaptures>();
  std::unique_lock guard(all.lock);
  auto node = all.by_stream.extract(&stream);
  if (!node) {
    return {};
  }
  const auto ending = all.ending.insert(std::move(node));
  OwnCapture& capture = ending->second;
  guard.unlock();
  // First, while they count as idle: a per-thread stream of another thread could not be marked.
  for (const auto& fork : capture.forks) {
    release_fork(*fork);
  }
  guard.lock();
  leave_streams(capture);
  node = all.ending.extract(ending);
  guard.unlock();
  return std::move(node.mapped().resources);
}

// A plugin of ABI 1.0 was never asked to end a capture in the child.
bool is_left_to_parent(const OwnCapture& capture) noexcept {
  const Device& device = capture.origin->device;
  return capture.thread != std::this_thread::get_id() &&
         device.backend->has(PLUGPU_PLUGIN_SURVIVES_FORK) && device.backend->table.abi_minor > 0;
}

// Nothing is destroyed, since no plugin may be called before its own fork handler has run.
void abandon_captures(auto& captures, OwnCaptures& all) noexcept {
  for (auto next = captures.begin(); next != captures.end();) {
    if (const auto entry = next++; is_left_to_parent(entry->second)) {
      leave_streams(entry->second);
      for (const auto& [key, resource] : entry->second.resources) {
        resource->capture_ended();
      }
      all.abandoned.insert(captures.extract(entry));
    }
  }
}

[[gnu::constructor]] void leave_captures_to_parent() {
  on_fork_child([]() noexcept {
    if (OwnCaptures* all = immortal_slot<OwnCaptures>.load(std::memory_order_acquire)) {
      abandon_captures(all->by_stream, *all);
      abandon_captures(all->ending, *all);
    }
  });
}

void release_graph_resource(void* kept) noexcept {
  attempt(PLUGPU_LOG_ERROR, "releasing what a graph used", [&] {
    release_soon(nullptr, {},
                 [kept] { delete static_cast<std::shared_ptr<GraphResource>*>(kept); });
  });
}

}  // namespace

void begin_capture(Stream& stream) {
  Device& device = stream.device;
  const plugpu_ext_graph& graphs = device.backend->ext.graph;
  if (graphs.begin_capture == nullptr) {
    fail(PLUGPU_UNSUPPORTED, "{} cannot capture graphs", device.id.c_str());
  }
  if (stream.native == nullptr) {
    fail(PLUGPU_INVALID_STATE, "the default stream of {} cannot be captured. Create a stream.",
         device.id.c_str());
  }
  stream.state.shortages.wait_until_zero(std::chrono::milliseconds(200));
  OwnCapture* capture = capture_of(stream) == Capture::none ? list_capture(stream) : nullptr;
  if (capture == nullptr) {
    fail(PLUGPU_INVALID_STATE, "this stream of {} is being captured already", device.id.c_str());
  }
  try {
    // Memory that the stream has used is then free of earlier work, wherever the graph is launched.
    stream.wait();
    stream.capture = capture;
    stream.wait_for_visits();
    wait_for_capture_exclusions(device);
    call_on(device, "graph_begin_capture", graphs.begin_capture, stream.native);
  } catch (...) {
    unlist_capture(stream);
    throw;
  }
}

bool is_capture_origin(const Stream& stream) {
  if (!stream.in_our_capture()) {
    return false;
  }
  auto& all = immortal<OwnCaptures>();
  const std::lock_guard guard(all.lock);
  return all.by_stream.contains(&stream);
}

void require_capture_origin(const Stream& stream) {
  if (!stream.in_our_capture()) {
    fail(PLUGPU_INVALID_STATE, "plugpu is not capturing this stream of {}",
         stream.device.id.c_str());
  }
  if (!is_capture_origin(stream)) {
    fail(PLUGPU_INVALID_STATE,
         "a capture only forked to this stream of {}. End it on the stream where it began.",
         stream.device.id.c_str());
  }
}

void* end_capture(Stream& stream, void* earlier, GraphResources& resources) {
  Device& device = stream.device;
  const plugpu_ext_graph& graphs = device.backend->ext.graph;
  join_forks(stream);
  const bool updates = earlier != nullptr && graphs.update != nullptr;
  const char* operation = updates ? "graph_update" : "graph_end_capture";
  void* graph = nullptr;
  ErrorRecord error;
  const plugpu_status status = updates ? try_call(device, operation, error, graphs.update,
                                                  device.index, stream.native, earlier, &graph)
                                       : try_call(device, operation, error, graphs.end_capture,
                                                  device.index, stream.native, &graph);
  resources = unlist_capture(stream);
  for (const auto& [key, resource] : resources) {
    resource->capture_ended();
  }
  if (status != PLUGPU_OK) {
    throw_plugin_failure(device, operation, status, error);
  }
  return graph;
}

bool is_capturing_here() {
  auto& all = immortal<OwnCaptures>();
  const std::lock_guard guard(all.lock);
  return std::ranges::any_of(all.by_stream, [](const auto& entry) {
    return entry.second.thread == std::this_thread::get_id();
  });
}

bool keep_for_graph(Stream& stream, const void* key,
                    const std::shared_ptr<GraphResource>& resource) {
  {
    const std::lock_guard guard(immortal<OwnCaptures>().lock);
    if (OwnCapture* capture = stream.capture.load()) {
      capture->resources.try_emplace(key, resource);
      return true;
    }
  }
  auto kept = std::make_unique<std::shared_ptr<GraphResource>>(resource);
  if (!call_if_supported(stream.device, "graph_on_graph_released",
                         stream.device.backend->ext.graph.on_graph_released, stream.native,
                         &release_graph_resource, static_cast<void*>(kept.get()))) {
    return false;
  }
  disown(kept);
  return true;
}

bool is_kept_for_graph(const Stream& stream, const void* key) {
  const std::lock_guard guard(immortal<OwnCaptures>().lock);
  const OwnCapture* capture = stream.capture.load();
  return capture != nullptr && capture->resources.contains(key);
}

}  // namespace plugpu::core
