#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "runtime/device_state.hpp"
#include "runtime/event_pool.hpp"
#include "runtime/in_flight_count.hpp"
#include "runtime/stream_mark.hpp"
#include "runtime/stream_position.hpp"

// Note [One stream, many handles]
// A native stream has one Stream, however often it is adopted and also if it is ours, so that its
// memory, library handles and failures are found again. The Stream is open while it has a handle.
// One of the program's own may be opened again, and may get work that we cannot see meanwhile.
namespace plugpu::core {

class Arena;
struct OwnCapture;

// Outlives its handles and its native stream, since memory that it used must still learn when its
// work is over. A caller that holds a handle may use `native`; any other goes through a Visit.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  // The last is the vendor's stream of the thread that makes this: see Note [Per-thread streams].
  enum class Kind { created, adopted, permanent, per_thread };

  // It starts with one handle.
  Stream(Device& its_device, plugpu_native_stream its_native, std::int32_t its_priority,
         Kind its_kind);
  ~Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // Reaches a stream that another thread may close or capture meanwhile.
  class Visit {
   public:
    enum class Found {
      open,      // `native` may be used until the visit ends.
      idle,      // Nothing on it can still run.
      closed,    // See end().
      captured,  // By the program, or perhaps so. It must be left alone.
      elsewhere  // Only another thread can name it. See mark_after().
    };

    explicit Visit(Stream& stream) noexcept : entry_(stream.visits_), stream_(stream) { ++here_; }
    ~Visit() { --here_; }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    // Whoever closes or captures the stream waits for this thread then, so it must not block.
    static bool any_here() noexcept { return here_ != 0; }

    [[nodiscard]] Found look() const noexcept;

   private:
    static inline constinit thread_local unsigned here_ = 0;

    InFlightCount::Entry entry_;
    Stream& stream_;
  };

  // Returns when every Visit that may have missed a change has ended.
  void wait_for_visits() const noexcept { visits_.wait_until_zero(); }

  // Whether all work that was queued by then is known to be done. See Note [Moments].
  [[nodiscard]] bool has_passed(Moment moment) const noexcept {
    return reached_.load() > moment || state.reached.load() > moment;
  }

  // The moment by which all work that we know of was queued.
  [[nodiscard]] Moment last_work() const noexcept {
    return is_closed() ? closed_at_.load() - 1 : state.now();
  }

  [[nodiscard]] bool is_closed() const noexcept { return handles_.load() == 0; }
  [[nodiscard]] bool is_destroyed() const noexcept { return kind != Kind::adopted && is_closed(); }
  [[nodiscard]] bool has_finished() const noexcept {
    return is_closed() && has_passed(last_work());
  }

  // Updates has_passed(), if the plugin can be asked without any risk to a capture. Any thread.
  void refresh() noexcept;

  bool query();
  void wait();  // Cleans up and reports nothing: see synchronize().
  void wait_for(plugpu_native_event event);

  // Runs `blocking_call`, which returns only when all earlier work of the stream is done.
  template <typename Call>
  void waiting_in(Call blocking_call) {
    const Moment tick = state.tick();
    blocking_call();
    advance(reached_, tick);
  }

  StreamPosition next_position() noexcept { return {id, ++positions_}; }
  [[nodiscard]] StreamPosition last_position() const noexcept {
    return {id, positions_.load(std::memory_order_relaxed)};
  }

  // Orders the events of one stream. Threads that race may get the same number.
  std::uint64_t count_record() noexcept {
    const std::uint64_t number = records_.load(std::memory_order_relaxed) + 1;
    records_.store(number, std::memory_order_relaxed);
    return number;
  }

  // False if the stream is destroyed. Gives the number of handles before, in `earlier`.
  bool add_handle(unsigned& earlier) noexcept;
  [[nodiscard]] bool was_reopened() const noexcept {
    return kind == Kind::adopted && end_.tick() != 0;
  }
  [[nodiscard]] bool has_one_handle() const noexcept { return handles_.load() == 1; }

  // The last one ends the use of `native`, and destroys it if it is ours.
  void remove_handle();

  // An event after all work up to the latest remove_handle(). Null if none could be recorded.
  [[nodiscard]] const PooledEvent* end() const noexcept {
    return end_.after(closed_at_.load() - 1);
  }

  // For a vendor's per-thread stream. Its thread marks the work up to a moment, if that may still
  // run, and any other thread can then wait for that event.
  [[nodiscard]] bool is_elsewhere() const noexcept {
    return kind == Kind::per_thread && thread_.load() != std::this_thread::get_id();
  }
  void mark(Moment moment) noexcept;
  [[nodiscard]] const PooledEvent* mark_after(Moment moment) const noexcept {
    return end_.after(moment);
  }
  void answer_other_threads() noexcept;
  void leave_thread() noexcept { thread_ = std::thread::id(); }

  // Whether the program knows `native`, and so may capture it without telling us.
  [[nodiscard]] bool is_exposed() const noexcept {
    return exposed_.load(std::memory_order_relaxed);
  }
  void mark_exposed() noexcept { exposed_ = true; }

  [[nodiscard]] bool in_our_capture() const noexcept { return capture.load() != nullptr; }
  [[nodiscard]] bool is_captured_with(const Stream& other) const noexcept {
    return in_our_capture() && capture.load() == other.capture.load();
  }
  [[nodiscard]] bool may_be_captured() const noexcept { return is_exposed() || in_our_capture(); }

  Device& device;
  DeviceState& state;
  const plugpu_native_stream native;  // NOLINT(misc-misplaced-const)
  const Kind kind;
  const std::uint64_t id;  // Not 0, and never used again.
  std::atomic<std::int32_t> priority;

  // Each of these belongs to the file named.
  std::atomic<Arena*> arena{nullptr};         // memory/pool.cpp
  std::atomic<OwnCapture*> capture{nullptr};  // runtime/own_capture.hpp
  std::atomic<bool> has_outcome{false};       // runtime/late_failures.cpp

 private:
  Moment record_mark(StreamMark& which) noexcept;  // Gives the tick.
  void refresh_closed() noexcept;
  [[nodiscard]] bool is_idle_by_event(const Visit& visit) const;

  std::atomic<bool> exposed_{false};
  std::atomic<unsigned> handles_{1};
  std::atomic<Moment> reached_{1};
  std::atomic<std::uint64_t> positions_{0};
  std::atomic<std::uint64_t> records_{0};
  InFlightCount visits_;
  StreamMark end_;
  std::atomic<Moment> closed_at_{1};

  std::atomic<std::thread::id> thread_{std::this_thread::get_id()};
  std::atomic<bool> is_asked_about_{false};
  // Unlike `end_` it stays put until it is reached, so it is reached even if work never lets up.
  StreamMark answer_;
};

// Set by the allocator, which then offers the stream's memory to others.
inline constinit std::atomic<void (*)(Stream&)> on_stream_closed{nullptr};

// A new stream of the plugin's, with no entry in the handle table. `priority` is in its range.
std::shared_ptr<Stream> make_stream(Device& device, std::int32_t priority, Stream::Kind kind);

}  // namespace plugpu::core
