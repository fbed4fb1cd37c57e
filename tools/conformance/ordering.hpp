#pragma once

#include <functional>
#include <plugpu/plugpu.hpp>
#include <string_view>
#include <vector>

#include "conformance/expect.hpp"
#include "conformance/gate.hpp"

// Checks of order that several areas share. See Note [Gates].
namespace plugpu::conformance {

// A copy follows earlier work on both devices' current streams, and later work on both follows it.
void expect_copy_ordered_on_both(Device destination, Device source);

// Queues work on the consumer, which has been told to wait for the producer, and checks that it
// does.
void expect_consumer_waits(Handover& scene);

// `write` puts `expected` into a buffer, after the current stream's earlier work and before its
// later work.
template <class T>
void expect_write_in_stream_order(Device device, const std::vector<T>& expected,
                                  const std::function<void(Buffer<T>&)>& write,
                                  std::string_view what) {
  const Stream stream(device);
  const StreamGuard on_stream(stream);
  Buffer<T> target(device, expected.size());
  Buffer<T> later(device, expected.size());
  write(target);  // Whatever it loads on first use is loaded now.
  LateWrite<T> earlier(stream, target, sample<T>(expected.size()));
  earlier.gate().open_soon();
  write(target);
  copy(later, target);
  expect_same(later.to_vector(), expected, fmt::format("after {} on a busy stream", what));
}

}  // namespace plugpu::conformance
