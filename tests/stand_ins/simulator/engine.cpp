#include "simulator/engine.hpp"

#include <algorithm>
#include <utility>

#include "simulator/capture.hpp"
#include "simulator/dispatch.hpp"
#include "simulator/streams.hpp"

namespace standin {
namespace {

// Whoever writes a counter wakes nobody, so the engine looks again after a growing pause.
constexpr std::chrono::microseconds first_poll{50};
constexpr std::chrono::microseconds longest_poll{2000};

void finish_head(const std::shared_ptr<Stream>& stream) {
  Marker& marker = *stream->queue.front().marker;
  marker.done = true;
  marker.time = std::chrono::steady_clock::now();
  for (Context* watcher : marker.watchers) {
    watcher->engine_wake.notify_one();
  }
  if (marker.awaited) {
    machine().progress.notify_all();
  }
  stream->queue.pop_front();
  if (stream->queue.empty()) {
    std::erase(stream->context->busy_streams, stream);
  }
}

[[noreturn]] void run_callbacks(Context& context) {
  become_callback_thread();
  std::unique_lock lock(machine().mutex);
  for (;;) {
    context.callback_wake.wait(lock, [&] { return !context.due_callbacks.empty(); });
    const std::shared_ptr<Stream> stream = context.due_callbacks.front();
    context.due_callbacks.pop_front();
    const auto callback = stream->queue.front().callback;
    const Code status = rules().callback_hears_of_fault ? context.fault : Code::ok;
    lock.unlock();
    callback(status);
    lock.lock();
    stream->in_callback = false;
    finish_head(stream);
    context.engine_wake.notify_one();
  }
}

void hand_to_callback_thread(const std::shared_ptr<Stream>& stream) {
  Context& context = *stream->context;
  stream->in_callback = true;
  context.due_callbacks.push_back(stream);
  if (!std::exchange(context.has_callback_thread, true)) {
    std::thread(run_callbacks, std::ref(context)).detach();
  }
  context.callback_wake.notify_one();
}

// Ordered by how soon the engine must look again.
enum class Step { blocked, polling, advanced };

Step advance(const std::shared_ptr<Stream>& stream) {
  if (stream->in_callback) {
    return Step::blocked;
  }
  Context& context = *stream->context;
  const Work& work = stream->queue.front();
  if (context.fault == Code::ok) {
    const auto done = [](const auto& marker) { return marker->done; };
    if (device_at(context.device).paused ||
        !std::all_of(work.after.begin(), work.after.end(), done)) {
      return Step::blocked;
    }
    try {
      if (work.ready && !work.ready()) {
        return Step::polling;
      }
      if (work.run) {
        work.run();
      }
    } catch (const Refusal& refusal) {
      note_misuse("queued work", refusal.broken_rule);
      raise_fault(context, Code::illegal_address);
    }
  }
  const bool is_forgotten =
      context.fault != Code::ok && !rules().callback_hears_of_fault && !tail(*stream)->awaited;
  if (work.callback && !is_forgotten) {
    hand_to_callback_thread(stream);
  } else {
    finish_head(stream);
  }
  return Step::advanced;
}

// The newest stream goes first, so that work which lacks a wait overtakes what it depends on.
Step advance_any(const Context& context) {
  Step best = Step::blocked;
  for (std::size_t left = context.busy_streams.size(); left > 0 && best != Step::advanced; --left) {
    const std::shared_ptr<Stream> stream = context.busy_streams[left - 1];
    best = std::max(best, advance(stream));
  }
  return best;
}

[[noreturn]] void run_engine(Context& context) {
  std::unique_lock lock(machine().mutex);
  auto poll = first_poll;
  for (;;) {
    const Step step = advance_any(context);
    if (step == Step::advanced) {
      poll = first_poll;
    } else if (step == Step::polling) {
      context.engine_wake.wait_for(lock, poll);
      poll = std::min(poll * 2, longest_poll);
    } else {
      context.engine_wake.wait(lock);
    }
  }
}

// The legacy stream and the blocking streams of its context wait for each other.
void add_implicit_waits(const Stream& stream, Work& work) {
  const Context& context = *stream.context;
  const Stream* legacy = context.legacy_stream.get();
  for (const auto& other : context.busy_streams) {
    if ((&stream == legacy) != (other.get() == legacy) && is_blocking(stream) &&
        is_blocking(*other)) {
      work.after.push_back(tail(*other));
    }
  }
}

}  // namespace

std::shared_ptr<Marker> submit(const std::shared_ptr<Stream>& stream, Work work) {
  if (stream->capture) {
    capture_work(*stream, std::move(work));
    return nullptr;
  }
  return submit_past_capture(stream, std::move(work));
}

std::shared_ptr<Marker> submit_past_capture(const std::shared_ptr<Stream>& stream, Work work) {
  if (work.callback ? rules().legacy_callback_breaks_captures
                    : rules().legacy_work_breaks_captures) {
    refuse_implicit_capture(*stream);
  }
  Context& context = *stream->context;
  add_implicit_waits(*stream, work);
  work.marker = std::make_shared<Marker>();
  work.marker->context = &context;
  if (stream->hardware_queue) {
    if (auto before = std::exchange(stream->hardware_queue->last, work.marker)) {
      work.after.push_back(std::move(before));
    }
  }
  for (const auto& earlier : work.after) {
    if (!earlier->done) {
      earlier->watchers.push_back(&context);
    }
  }
  if (stream->queue.empty()) {
    context.busy_streams.push_back(stream);
  }
  stream->queue.push_back(std::move(work));
  if (!std::exchange(context.has_engine, true)) {
    std::thread(run_engine, std::ref(context)).detach();
  }
  context.engine_wake.notify_one();
  return tail(*stream);
}

// By value, since the marker's other owners may let go while this thread sleeps.
void await(std::shared_ptr<Marker> marker) {  // NOLINT(performance-unnecessary-value-param)
  if (!marker) {
    return;
  }
  marker->awaited = true;
  ++machine().blocked_threads;
  std::unique_lock lock(machine().mutex, std::adopt_lock);
  machine().progress.wait(lock, [&] { return marker->done || marker->context->fault != Code::ok; });
  lock.release();
  --machine().blocked_threads;
}

void await(const Context& context) {
  std::vector<std::shared_ptr<Marker>> tails;
  tails.reserve(context.busy_streams.size());
  for (const auto& stream : context.busy_streams) {
    tails.push_back(tail(*stream));
  }
  for (const auto& marker : tails) {
    await(marker);
  }
}

std::shared_ptr<Marker> tail(const Stream& stream) {
  return stream.queue.empty() ? nullptr : stream.queue.back().marker;
}

void raise_fault(Context& context, Code code) {
  for (Context& struck : machine().contexts) {
    if (&struck == &context || rules().fault_spans_devices) {
      struck.fault = code;
      struck.engine_wake.notify_one();
    }
  }
  machine().progress.notify_all();
}

}  // namespace standin
