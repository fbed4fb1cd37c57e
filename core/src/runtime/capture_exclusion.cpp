#include "runtime/capture_exclusion.hpp"

#include <algorithm>

#include "backend/capture_flags.hpp"
#include "backend/dispatch.hpp"
#include "runtime/exposed_streams.hpp"

namespace plugpu::core {
namespace {

bool is_known_stream_captured(Device& device) {
  const DeviceState* state = device.state.load();
  if (state == nullptr) {
    return false;
  }
  if (state->captures != 0) {
    return true;
  }
  return std::ranges::any_of(exposed_streams(device), [](const auto& stream) {
    return Stream::Visit(*stream).look() == Stream::Visit::Found::captured;
  });
}

bool is_any_stream_captured(Device& device, CaptureReach reach) {
  const auto is_capturing = device.backend->ext.graph.is_capturing;
  if (is_capturing == nullptr) {
    return false;
  }
  if (reach == CaptureReach::device
          ? is_known_stream_captured(device)
          : std::ranges::any_of(device.backend->devices, is_known_stream_captured)) {
    return true;
  }
  // The default stream shows the capture of any stream that is ordered with it, known or not.
  std::int32_t capturing = 0;
  ErrorRecord error;
  return try_call(device, "graph_is_capturing", error, is_capturing, device.index,
                  plugpu_native_stream{}, &capturing) == PLUGPU_INVALID_STATE;
}

InFlightCount& exclusions_of(Device& device, CaptureReach reach) {
  return reach == CaptureReach::device
             ? state_of(device).capture_exclusions
             : state_of(device.backend->devices.front()).backend_capture_exclusions;
}

}  // namespace

CaptureReach reach_of_waits(const Device& device) noexcept {
  return is_running(device) && has_capture_flag(device, PLUGPU_CAPTURE_SPANS_DEVICES)
             ? CaptureReach::backend
             : CaptureReach::device;
}

CaptureExclusion::CaptureExclusion(Device& device, CaptureReach reach)
    : device_(device),
      reach_(reach),
      entry_(exclusions_of(device, reach)),
      granted_(is_running(device) && !is_any_stream_captured(device, reach)) {}

void CaptureExclusion::wait() const {
  DeviceState& state = state_of(device_);
  const Moment tick = state.tick();
  ErrorRecord error;
  const plugpu_status status = try_call(device_, "device_synchronize", error,
                                        device_.backend->table.device_synchronize, device_.index);
  if (status == PLUGPU_OK || status == PLUGPU_DEVICE_LOST) {  // Either way, nothing can still run.
    advance(state.reached, tick);
  }
  if (status != PLUGPU_OK) {
    throw_plugin_failure(device_, "device_synchronize", status, error);
  }
}

void CaptureExclusion::require(const char* what) const {
  if (!granted_) {
    fail(PLUGPU_INVALID_STATE, "cannot {} {} while {} is being captured", what, device_.id.c_str(),
         reach_ == CaptureReach::device ? "one of its streams"
                                        : "a stream of any device of its backend");
  }
}

bool wait_unless_captured(Device& device) {
  const CaptureExclusion exclusion(device, reach_of_waits(device));
  if (exclusion) {
    exclusion.wait();
  }
  return static_cast<bool>(exclusion);
}

void wait_for_capture_exclusions(Device& device) {
  exclusions_of(device, CaptureReach::device).wait_until_zero();
  exclusions_of(device, CaptureReach::backend).wait_until_zero();
}

}  // namespace plugpu::core
