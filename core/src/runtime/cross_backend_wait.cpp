#include "runtime/cross_backend_wait.hpp"

#include "diagnostics/attempt.hpp"
#include "platform/fork.hpp"
#include "runtime/counter.hpp"
#include "runtime/late_failures.hpp"
#include "runtime/loss_probe.hpp"
#include "runtime/per_device.hpp"
#include "runtime/stream_bound_pool.hpp"
#include "runtime/target.hpp"

namespace plugpu::core {
namespace {

// Nothing can be queued behind an event, so a stream of our own waits for it and then stores to a
// counter. While it is busy it takes only later events of the same stream, which it cannot delay.
struct Forwarder {
  explicit Forwarder(Device& device)
      : counter(device), stream(make_stream(device, 0, Stream::Kind::permanent)) {}

  Counter counter;
  std::shared_ptr<Stream> stream;
  bool has_stray_wait = false;  // After a failure, a wait with no store behind it.
};

using Forwarders = StreamBoundPool<Forwarder>;

[[gnu::constructor]] void forget_forwarders_after_fork() {
  on_fork_child(PerDevice<Forwarders>::forget);
}

// The use of a Forwarder for one event.
class ForwardedEvent {
 public:
  ForwardedEvent(Device& producer, StreamPosition order)
      : pool_(PerDevice<Forwarders>::of(producer)),
        order_(order),
        forwarder_(pool_.take(order, [](const Forwarder& one) {
          return one.counter.has_arrived() && !one.has_stray_wait;
        })) {
    if (forwarder_ == nullptr) {
      forwarder_ = new Forwarder(producer);
    }
  }
  ~ForwardedEvent() {
    attempt(PLUGPU_LOG_WARNING, "keeping a stream", [&] { pool_.put(*forwarder_, order_); });
  }
  ForwardedEvent(const ForwardedEvent&) = delete;
  ForwardedEvent& operator=(const ForwardedEvent&) = delete;

  Outcome forward(plugpu_native_event event) {
    forwarder_->stream->wait_for(event);
    forwarder_->has_stray_wait = true;
    value_ = forwarder_->counter.queue_store(*forwarder_->stream);
    forwarder_->has_stray_wait = false;
    return forwarder_->counter.outcome();
  }

  void queue_wait(Stream& waiter) { forwarder_->counter.queue_wait(waiter, value_); }

 private:
  Forwarders& pool_;
  StreamPosition order_;
  Forwarder* forwarder_;
  std::uint64_t value_ = 0;
};

// Makes calls on the producer's side. If the producer is lost, that is the waiter's late failure.
template <typename Calls>
bool on_producer(Stream& waiter, const Device& producer, Calls calls) {
  try {
    calls();
    return true;
  } catch (const Failure& failure) {
    if (failure.status() != PLUGPU_DEVICE_LOST) {
      throw;
    }
    depend_on(waiter, Outcome::failed(dependent_failure(producer, failure)));
    return false;
  }
}

}  // namespace

void wait_across_backends(Stream& waiter, Device& producer, plugpu_native_event event,
                          StreamPosition order) {
  Target(waiter).refuse_capture("waiting for another backend");
  const plugpu_plugin& table = producer.backend->table;
  std::int32_t done = 0;
  const auto query = [&] { call_on(producer, "event_query", table.event_query, event, &done); };
  if (!on_producer(waiter, producer, query) || done != 0) {
    return;
  }
  const bool waiter_has_counters = prepare_counter_waits(waiter.device);
  std::optional<ForwardedEvent> forwarded;
  Outcome outcome;
  const bool is_there = on_producer(waiter, producer, [&] {
    if (waiter_has_counters && prepare_counter_stores(producer)) {
      outcome = forwarded.emplace(producer, order).forward(event);
    } else {
      call_on(producer, "event_synchronize", table.event_synchronize, event);
    }
  });
  if (is_there && forwarded) {
    forwarded->queue_wait(waiter);
    depend_on(waiter, outcome);
  }
}

}  // namespace plugpu::core
