#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "runtime/stream_position.hpp"

namespace plugpu::core {

// What follows what among the streams of one capture, as vector clocks. A stream's time is the
// number of events that were recorded on it in the capture, and a StreamPosition here has that of
// the first event after the work. Streams are given by id.
class CaptureOrder {
 public:
  using Clock = std::vector<std::uint64_t>;  // By rank.

  // The first is the stream on which the capture began.
  void add(std::uint64_t stream) { branches_.insert_or_assign(stream, Branch{entries_++, {}}); }

  // How many streams entered before it.
  [[nodiscard]] std::size_t rank(std::uint64_t stream) const { return branches_.at(stream).rank; }

  void note_work(std::uint64_t stream) { branches_.at(stream).last_work = now(stream).number; }

  // Gives what an event that is recorded now follows.
  Clock record(std::uint64_t stream) {
    Branch& branch = branches_.at(stream);
    branch.seen.resize(std::max(branch.seen.size(), branch.rank + 1));
    ++branch.seen[branch.rank];
    return branch.seen;
  }

  void wait(std::uint64_t stream, const Clock& event) {
    Clock& seen = branches_.at(stream).seen;
    seen.resize(std::max(seen.size(), event.size()));
    for (std::size_t rank = 0; rank < event.size(); ++rank) {
      seen[rank] = std::max(seen[rank], event[rank]);
    }
  }

  // Stands for all that the stream has captured so far, seen by us or not.
  [[nodiscard]] StreamPosition now(std::uint64_t stream) const {
    const Branch& branch = branches_.at(stream);
    return {stream, branch.time_of(branch) + 1};
  }

  [[nodiscard]] bool follows(std::uint64_t stream, StreamPosition work) const {
    return stream == work.stream ||
           branches_.at(stream).time_of(branches_.at(work.stream)) >= work.number;
  }

  [[nodiscard]] bool follows_all_work(std::uint64_t stream) const {
    return std::all_of(branches_.begin(), branches_.end(), [&](const auto& entry) {
      return follows(stream, {entry.first, entry.second.last_work});
    });
  }

 private:
  struct Branch {
    std::size_t rank;
    Clock seen;
    std::uint64_t last_work = 0;

    [[nodiscard]] std::uint64_t time_of(const Branch& other) const noexcept {
      return other.rank < seen.size() ? seen[other.rank] : 0;
    }
  };

  std::map<std::uint64_t, Branch> branches_;
  std::size_t entries_ = 0;  // A stream that failed to enter may come again.
};

}  // namespace plugpu::core
