#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "streams.hpp"

namespace plugpu::cpu {

class Event {
 public:
  // PLUGPU_EVENT_*
  explicit Event(std::uint32_t flags);

  void record(Stream& stream);
  [[nodiscard]] bool is_done() const noexcept;
  void synchronize() const;

  // Makes the later work of `stream` wait for the latest record.
  void make_wait(Stream& stream) const;

  [[nodiscard]] double milliseconds_since(const Event& start) const;

 private:
  // The time in nanoseconds. While a record is pending it holds that record's negative serial
  // number instead, so that an older record can tell that it must not write. Pending records share
  // its ownership, since the event may be destroyed first.
  using Stamp = std::atomic<std::int64_t>;

  void take_time(Stream& stream);
  [[nodiscard]] std::int64_t nanoseconds() const;

  std::atomic<Mark> mark_{Mark::passed};
  std::atomic<std::int64_t> serial_{0};
  std::shared_ptr<Stamp> stamp_;
  std::shared_ptr<Recording> recording_;  // Of an event that is recorded once, in a capture.
};

}  // namespace plugpu::cpu
