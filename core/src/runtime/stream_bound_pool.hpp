#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base/lock.hpp"
#include "runtime/stream_position.hpp"

namespace plugpu::core {

// Things that queued work uses, such as library handles and counters. One can serve later work of
// the same stream at once, and another stream only when it is idle. There is no limit, since
// sharing a busy one would order streams that the program has not. The pool never destroys one.
template <typename T>
class StreamBoundPool {
 public:
  // One that was last used on that stream and not after `position`, or else one of a few that
  // `is_idle` accepts, which is called with no Lock held. Null if a new one must be made.
  template <typename IsIdle>
  T* take(StreamPosition position, IsIdle is_idle) {
    if (T* own = take_before(position)) {
      return own;
    }
    std::optional<StreamPosition> first;
    for (unsigned turn = 0; turn < most_candidates; ++turn) {
      auto node = take_next();
      if (!node) {
        break;
      }
      if (node.key() != first && is_idle(*node.mapped())) {
        return node.mapped();
      }
      const bool has_gone_round = node.key() == first;
      first = first.value_or(node.key());
      const std::lock_guard guard(lock_);
      items_.insert(std::move(node));
      if (has_gone_round) {
        break;
      }
    }
    return nullptr;
  }

  // Each in turn, busy or not. Null if there is none.
  T* take_any() {
    const auto node = take_next();
    return node ? node.mapped() : nullptr;
  }

  // `position` is where it was last used.
  void put(T& item, StreamPosition position) {
    const std::lock_guard guard(lock_);
    if (spare_) {
      spare_.key() = position;
      spare_.mapped() = &item;
      items_.insert(std::move(spare_));
    } else {
      items_.emplace(position, &item);
    }
  }

  [[nodiscard]] std::size_t size() {
    const std::lock_guard guard(lock_);
    return items_.size();
  }

 private:
  using Items = std::multimap<StreamPosition, T*>;
  static constexpr unsigned most_candidates = 8;

  T* take_before(StreamPosition position) {
    const std::lock_guard guard(lock_);
    auto found = items_.upper_bound(position);
    if (found == items_.begin() || (--found)->first.stream != position.stream) {
      return nullptr;
    }
    spare_ = items_.extract(found);
    return spare_.mapped();
  }

  typename Items::node_type take_next() {
    const std::lock_guard guard(lock_);
    if (items_.empty()) {
      return {};
    }
    auto found = items_.upper_bound(last_taken_);
    if (found == items_.end()) {
      found = items_.begin();
    }
    last_taken_ = found->first;
    return items_.extract(found);
  }

  Lock lock_;
  Items items_;
  typename Items::node_type spare_;  // So that taking one and putting it back allocates nothing.
  StreamPosition last_taken_{.number = 0};
};

}  // namespace plugpu::core
