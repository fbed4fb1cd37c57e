#include "runtime/synchronize.hpp"

#include "runtime/capture_exclusion.hpp"
#include "runtime/current_streams.hpp"
#include "runtime/peer_wait.hpp"
#include "runtime/target.hpp"

namespace plugpu::core {

namespace {

void throw_if_any(const SharedFailure& loss) {
  if (loss != nullptr) {
    throw Failure(*loss);
  }
}

}  // namespace

SharedFailure failure_of(const Outcome& awaited) {
  if (awaited.has_succeeded()) [[likely]] {
    return nullptr;
  }
  if (awaited.failure() == nullptr) {
    look_for_lost_peers();
  }
  return awaited.failure();
}

void report_loss(const Outcome& awaited) {
  throw_if_any(failure_of(awaited));
}

void report_after_wait(Stream& stream, StreamPosition covered, const Outcome& earlier,
                       const Outcome& data) {
  if (const SharedFailure loss = failure_of(earlier)) {
    forget_outcome(stream, earlier);
    throw Failure(*loss);
  }
  report_loss(data);
  report_kernel_failure(stream.device, &stream.native);
  report_host_function_failure(stream.device, covered);
}

void synchronize(Stream& stream, const Outcome& data) {
  Target(stream).refuse_capture("waiting for the stream");
  synchronize_in(stream, data, [&] {
    call_on(stream.device, "stream_synchronize", stream.device.backend->table.stream_synchronize,
            stream.native);
  });
}

void synchronize(Device& device) {
  Stream* found = find_current_stream(device);
  const std::shared_ptr<Stream> current = found != nullptr ? found->shared_from_this() : nullptr;
  const Outcome earlier = current != nullptr ? outcome_of(*current) : Outcome();
  wait_and_clean_up(device, {}, [&] {
    const CaptureExclusion exclusion(device, reach_of_waits(device));
    exclusion.require("wait for");
    exclusion.wait();
  });
  try {
    report_known_failures(device);
  } catch (const Failure& failure) {
    // This caller's own stream starts afresh. Other threads have yet to hear of it on theirs.
    if (failure.status() == PLUGPU_DEVICE_LOST && earlier.failure() != nullptr) {
      forget_outcome(*current, earlier);
    }
    throw;
  }
}

void report_known_failures(Device& device) {
  look_for_lost_peers();
  throw_if_any(take_loss(device));
  report_kernel_failure(device, nullptr);
  report_host_function_failure(device, {});
}

}  // namespace plugpu::core
