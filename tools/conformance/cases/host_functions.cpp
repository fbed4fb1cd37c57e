#include <algorithm>
#include <atomic>
#include <numeric>
#include <stdexcept>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

CONFORMANCE_CASE(host_functions, "each runs once, in order") {
  const Stream stream(subject.device);
  // Shared, so that a call that comes after a failure finds it still there.
  const auto calls = std::make_shared<Words>();
  Words expected(usual_count);
  std::iota(expected.begin(), expected.end(), 0);
  for (const Word number : expected) {
    stream.enqueue([calls, number] { calls->push_back(number); });
  }
  stream.synchronize();
  expect_same(*calls, expected, "in the record of the calls");
}

CONFORMANCE_CASE(host_functions, "one sees the work before it, and the work after it sees it") {
  const auto host = std::make_shared<PinnedBuffer<Word>>(subject.device, usual_count);
  Handover scene(subject.device);
  const auto invert = [](auto& words) {
    std::transform(words.begin(), words.end(), words.begin(), std::bit_not<>());
  };
  scene.gate().open_soon();
  const StreamGuard on_stream(scene.producer);
  copy(*host, scene.shared);
  scene.producer.enqueue([host, invert] { invert(*host); });
  copy(scene.seen, *host);
  invert(scene.fresh);
  expect_same(scene.seen.to_vector(), scene.fresh, "after a copy down, a change and a copy up");
}

CONFORMANCE_CASE(host_functions, "its exception is reported once, and the stream goes on") {
  const Stream stream(subject.device);
  const std::string words = "thrown on purpose";
  stream.enqueue([words] { throw std::runtime_error(words); });
  const std::string message =
      expect_error(Status::host_function_failed, "synchronizing after a host function threw",
                   [&] { stream.synchronize(); });
  expect(message.find(words) != std::string::npos, "the error leaves out the exception: {}",
         message);
  const auto ran = std::make_shared<std::atomic<bool>>();
  stream.enqueue([ran] { *ran = true; });
  stream.synchronize();
  expect(*ran, "a host function after one that threw did not run");
}

CONFORMANCE_CASE(host_functions, "it may own a buffer and a stream, but make no device call") {
  const Device device = subject.device;
  const Stream stream(device);
  stream.enqueue([device, owned = Buffer<Word>(device, usual_count), spare = Stream(device)] {
    expect_error(Status::invalid_state, "synchronizing inside a host function",
                 [&] { device.synchronize(); });
  });
  stream.synchronize();
  const std::uint64_t live = device.memory_stats().live_allocations;
  expect(live == 0, "{} allocations are live after the host function that owned them", live);
}

}  // namespace
}  // namespace plugpu::conformance
