#include "conformance/gate.hpp"

#include <plugpu/abi/ext/host_function.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "conformance/expect.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

using GateClock = std::chrono::steady_clock;

constexpr auto gate_patience = std::chrono::seconds(15);
constexpr auto gate_moment = std::chrono::milliseconds(100);

// Counted in naps and not by the clock, so that the watch grows longer on a machine under load.
constexpr int watching_naps = 100;
constexpr auto watching_nap = std::chrono::milliseconds(1);

// Queues as many copies as the stream needs a moment for, however fast or slow the device is.
void keep_busy(StreamView stream) {
  constexpr std::size_t size = 4 * mebibyte;
  constexpr int trials = 8;
  constexpr GateClock::rep most_copies = 1000;
  const StreamGuard on_stream(stream);
  Buffer<Byte> ballast(stream.device(), 2 * size);
  const auto queue_copy = [&] { copy(ballast.view(0, size), ballast.view(size, size)); };
  GateClock::duration fastest = gate_moment;
  bool queues = false;
  for (int trial = 0; trial < trials; ++trial) {
    const GateClock::time_point start = GateClock::now();
    queue_copy();
    queues = queues || !stream.is_done();
    stream.synchronize();
    fastest = std::clamp(GateClock::now() - start, GateClock::duration(1), fastest);
  }
  for (auto left = queues ? std::min(gate_moment / fastest, most_copies) : 0; left > 0; --left) {
    queue_copy();
  }
}

}  // namespace

struct Gate::State {
  std::mutex mutex;
  std::condition_variable changed;
  GateClock::time_point opening = GateClock::now() + gate_patience;
  std::thread::id queuing_thread = std::this_thread::get_id();
  const char* why_no_hold = nullptr;
  bool passed = false;

  void hold() {
    std::unique_lock lock(mutex);
    if (std::this_thread::get_id() == queuing_thread) {
      why_no_hold = "the plugin does a stream's work at once, so there is never any to wait for";
    }
    while (why_no_hold == nullptr && GateClock::now() < opening) {
      changed.wait_until(lock, GateClock::time_point(opening));
    }
    passed = true;
  }

  void open_after(GateClock::duration delay) {
    const std::lock_guard lock(mutex);
    opening = std::min(opening, GateClock::now() + delay);
    changed.notify_all();
  }
};

Gate::Gate(StreamView stream) : state_(std::make_shared<State>()) {
  if (!offers(stream.device().backend(), PLUGPU_EXT_HOST_FUNCTION)) {
    state_->why_no_hold =
        "a stream cannot be held back, as the plugin does not offer " PLUGPU_EXT_HOST_FUNCTION;
    state_->passed = true;
    keep_busy(stream);
    return;
  }
  stream.enqueue([state = state_] { state->hold(); });
  const std::lock_guard lock(state_->mutex);
  state_->queuing_thread = {};
}

Gate::~Gate() {
  open();
}

void Gate::require_hold() const {
  const std::lock_guard lock(state_->mutex);
  if (state_->why_no_hold != nullptr) {
    skip(state_->why_no_hold);
  }
}

void Gate::open() {
  state_->open_after({});
}

void Gate::open_soon() {
  state_->open_after(gate_moment);
}

bool Gate::is_closed() const {
  const std::lock_guard lock(state_->mutex);
  return !state_->passed;
}

void Gate::expect_not_awaited(std::string_view call) const {
  require_hold();
  expect(is_closed(), "{} blocked for as long as a stream was held back", call);
}

void Gate::expect_awaited(std::string_view call) const {
  expect(!is_closed(), "{} returned while earlier work was still held back", call);
}

void Gate::expect_holds_back(StreamView follower, std::string_view what) const {
  for (int nap = 0; nap < watching_naps && is_closed(); ++nap) {
    const bool finished = follower.is_done();
    expect(!(finished && is_closed()), "{} finished while the work before it was still held back",
           what);
    std::this_thread::sleep_for(watching_nap);
  }
}

Handover::Handover(Device producing, Device consuming)
    : producer(producing),
      consumer(consuming),
      shared(settled_buffer(producing)),
      seen(settled_buffer(consuming)),
      write(producer, shared, fresh) {}

Buffer<Word> settled_buffer(Device device, std::size_t count) {
  Buffer<Word> buffer = Buffer<Word>::from(device, sample(count));
  device.current_stream().synchronize();
  return buffer;
}

}  // namespace plugpu::conformance
