#include <plugpu/abi/ext/counter.h>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/ordering.hpp"
#include "conformance/places.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

bool has_counters(Device device) {
  const auto counters = device.backend().extension<plugpu_ext_counter>(PLUGPU_EXT_COUNTER);
  plugpu_error error{.struct_size = sizeof(plugpu_error), .vendor_code = 0, .message = {}};
  return counters && counters->table->prepare != nullptr &&
         counters->table->prepare(counters->instance, device.index(), &error) != PLUGPU_UNSUPPORTED;
}

// The core may make counters of host functions, and only a trial tells whether it has.
void skip_if_wait_blocks(Device producing, Device consuming) {
  constexpr int trials = 5;
  for (int trial = 0; trial < trials; ++trial) {
    Handover scene(producing, consuming);
    scene.gate().open_soon();
    scene.consumer.wait(scene.producer.record());
    if (scene.gate().is_closed()) {
      return;
    }
  }
  skip(fmt::format("waits block unless both {} and {} offer {}, or host functions that may block",
                   producing.to_string(), consuming.to_string(), PLUGPU_EXT_COUNTER));
}

// Allows the wait to block, as it may without counters or while it sets them up.
void expect_wait_across(Device producing, Device consuming) {
  Handover scene(producing, consuming);
  scene.gate().open_soon();
  scene.consumer.wait(scene.producer.record());
  expect_consumer_waits(scene);
}

CONFORMANCE_CASE(peers, "copies to and from another backend are exact") {
  expect_exact_copies(on(subject.peer()), on(subject.device));
  expect_exact_copies(on(subject.device), on(subject.peer()));
  const Place pinned_by_peer{Place::Kind::pinned, subject.peer()};
  expect_exact_copies(on(subject.device), pinned_by_peer);
}

CONFORMANCE_CASE(peers, "large copies to and from another backend arrive whole") {
  expect_exact_large_copy(on(subject.peer()), on(subject.device));
  expect_exact_large_copy(on(subject.device), on(subject.peer()));
}

CONFORMANCE_CASE(peers, "a copy with another backend is ordered on both") {
  expect_copy_ordered_on_both(subject.peer(), subject.device);
  expect_copy_ordered_on_both(subject.device, subject.peer());
}

CONFORMANCE_CASE(peers, "streams of two backends really wait for each other") {
  expect_wait_across(subject.device, subject.peer());
  expect_wait_across(subject.peer(), subject.device);
}

CONFORMANCE_CASE(peers, "waiting for another backend does not block the caller") {
  const Device peer = subject.peer();
  if (!has_counters(subject.device) || !has_counters(peer)) {
    skip_if_wait_blocks(subject.device, peer);
  }
  for (const auto& [producing, consuming] :
       {std::pair(subject.device, peer), {peer, subject.device}}) {
    expect_wait_across(producing, consuming);
    Handover scene(producing, consuming);
    scene.consumer.wait(scene.producer.record());
    scene.gate().expect_not_awaited(fmt::format("making a stream of {} wait for {}",
                                                consuming.to_string(), producing.to_string()));
    expect_consumer_waits(scene);
  }
}

}  // namespace
}  // namespace plugpu::conformance
