#pragma once

#include <memory>
#include <plugpu/plugpu.hpp>
#include <span>
#include <string_view>

#include "conformance/samples.hpp"

// Note [Gates]
// Order cannot be checked by racing. A gate is a host function that holds its stream until the case
// opens it, so work that ignores the order is certain to be early.
//
// A driver may run all host functions on one thread, so close one gate at a time. While one is
// closed a driver may also block in an allocation, a free, a kernel's first load or a copy with
// pageable memory, and the core blocks wherever it stands in for an extension. So make everything
// first, and call open_soon() before any call but a copy within the device, a record or a wait.
namespace plugpu::conformance {

class Gate {
 public:
  // A stream without host functions is kept busy with copies instead, which is the best there is.
  explicit Gate(StreamView stream);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  // For a case that means nothing unless the stream is really held: skips it otherwise.
  void require_hold() const;

  [[nodiscard]] bool is_closed() const;
  void open();

  // Opens a moment from now: long enough for the next call to go wrong, if it does not wait.
  void open_soon();

  // Nothing may hang, so a gate gives up after some seconds. That fails the case here: `call`,
  // which has just returned, must have been waiting for the stream.
  void expect_not_awaited(std::string_view call) const;

  // Fails the case if `call`, which has just returned, did so before the stream got past the gate.
  void expect_awaited(std::string_view call) const;

  // Gives `follower` ample time, and fails the case if it finishes while the gate is closed.
  void expect_holds_back(StreamView follower, std::string_view what) const;

 private:
  struct State;

  std::shared_ptr<State> state_;
};

// Queues a copy with `stream` current.
template <class Destination, class Source>
void copy_on(StreamView stream, Destination&& destination, const Source& source) {
  const StreamGuard on_stream(stream);
  copy(destination, source);
}

// Values that reach `target` only once the gate opens: a reader that is early sees what was there
// before, and a writer that is early is overwritten.
template <class T>
class LateWrite {
 public:
  LateWrite(StreamView stream, Buffer<T>& target, const std::vector<T>& values)
      : source_(warmed_up(stream, values)), gate_(stream) {
    copy_on(stream, target, source_);
  }

  Gate& gate() { return gate_; }

 private:
  static Buffer<T> warmed_up(StreamView stream, const std::vector<T>& values) {
    const Device device = stream.device();
    const Buffer<T> first = Buffer<T>::from(device, values);
    Buffer<T> second(device, values.size());
    device.synchronize();
    copy_on(stream, second, first);
    stream.synchronize();
    return second;
  }

  Buffer<T> source_;
  Gate gate_;
};

// The scene of most cases: `shared` holds stale words, and gets `fresh` when the gate on `producer`
// opens. `consumer` is another stream, and `seen` is a place for it to copy `shared` to.
struct Handover {
  explicit Handover(Device device) : Handover(device, device) {}
  Handover(Device producing, Device consuming);

  Gate& gate() { return write.gate(); }

  Stream producer;
  Stream consumer;
  Words fresh = sample();
  Buffer<Word> shared;
  Buffer<Word> seen;
  LateWrite<Word> write;
};

// What `buffer` holds after the work queued on `stream`.
template <class T>
std::vector<T> read_on(StreamView stream, const Buffer<T>& buffer) {
  const StreamGuard on_stream(stream);
  return buffer.to_vector();
}

// A buffer of stale words that any stream may use at once.
Buffer<Word> settled_buffer(Device device, std::size_t count = usual_count);

}  // namespace plugpu::conformance
