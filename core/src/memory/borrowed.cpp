#include "memory/borrowed.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>
#include <mutex>
#include <set>

#include "base/lock.hpp"
#include "diagnostics/attempt.hpp"
#include "runtime/deferred_release.hpp"

namespace plugpu::core {

// What all imports of the same bytes share, so that an operation notes its use once.
struct BorrowedRange {
  std::uintptr_t start = 0;
  std::size_t size = 0;
  StreamSet users;
  BorrowedImports imports;
};

namespace {

// Borrowed ranges may overlap, as views of one tensor do. They are kept apart by the width of their
// size, so that a search knows how far before an address a range that covers it can start.
struct BorrowedIndex {
  using Ranges = std::map<std::pair<std::uintptr_t, std::size_t>, BorrowedRange>;

  Ranges& ranges_of(std::size_t size) noexcept { return by_width[std::bit_width(size)]; }

  template <typename Visit>
  void for_each_overlapping(std::uintptr_t start, std::size_t size, Visit visit) {
    std::size_t longest = 0;
    for (Ranges& ranges : by_width) {
      for (auto entry = ranges.lower_bound({start - std::min(start, longest), 0});
           entry != ranges.end() && entry->second.start < start + size; ++entry) {
        if (entry->second.start + entry->second.size > start) {
          visit(entry->second);
        }
      }
      longest = 2 * longest + 1;
    }
  }

  Lock lock{Lock::Rank::arena};  // A Stream may be destroyed under it.
  std::array<Ranges, std::numeric_limits<std::size_t>::digits + 1> by_width;
  std::set<std::shared_ptr<Borrowed>> kept_for_good;  // By graphs whose end is never told.
};

}  // namespace

std::shared_ptr<Borrowed> Borrowed::track(const void* memory, std::size_t size) {
  const auto start = std::bit_cast<std::uintptr_t>(memory);
  auto borrowed = std::make_shared<Borrowed>();
  auto& index = immortal<BorrowedIndex>();
  const std::lock_guard guard(index.lock);
  BorrowedRange& range = index.ranges_of(size)[{start, size}];
  range.start = start;
  range.size = size;
  borrowed->entry_ = range.imports.emplace(range.imports.end(), borrowed.get(), borrowed);
  borrowed->range_ = &range;
  return borrowed;
}

Borrowed::~Borrowed() {
  if (range_ == nullptr) {
    return;
  }
  attempt(PLUGPU_LOG_WARNING, "giving a tensor back", [&] {
    auto& index = immortal<BorrowedIndex>();
    std::unique_lock guard(index.lock);
    range_->imports.erase(entry_);
    const Streams users = range_->users.all();
    if (range_->imports.empty()) {
      index.ranges_of(range_->size).erase({range_->start, range_->size});
    }
    guard.unlock();
    if (deleter_.function != nullptr) {
      release_after(fences_on(users),
                    {.where = deleter_.where,
                     .device = deleter_.device,
                     .run = [deleter = deleter_] { deleter.function(deleter.argument); }});
    }
  });
}

void Borrowed::launched_on(Stream& stream) {
  Streams unsure;
  {
    const std::lock_guard guard(immortal<BorrowedIndex>().lock);
    range_->users.add(stream, unsure);
  }
  refresh_all(unsure);
}

void use_foreign_range(const Target& target, const void* memory, std::size_t size) {
  BorrowedIndex* index = immortal_slot<BorrowedIndex>.load(std::memory_order_acquire);
  if (index == nullptr) [[likely]] {
    return;
  }
  Streams unsure;
  std::vector<std::weak_ptr<Borrowed>> captured;
  {
    const std::lock_guard guard(index->lock);
    index->for_each_overlapping(std::bit_cast<std::uintptr_t>(memory), size, [&](auto& range) {
      if (target.capture == Capture::none) {
        range.users.add(target.stream, unsure);
        return;
      }
      // A graph takes them oldest first, so it has all that come before one that it has.
      auto next = std::find_if(range.imports.rbegin(), range.imports.rend(), [&](const auto& it) {
                    return is_kept_for_graph(target.stream, it.first);
                  }).base();
      for (; next != range.imports.end(); ++next) {
        captured.push_back(next->second);
      }
    });
  }
  refresh_all(unsure);
  for (const auto& entry : captured) {
    const std::shared_ptr<Borrowed> borrowed = entry.lock();
    if (borrowed != nullptr && !keep_for_graph(target.stream, borrowed.get(), borrowed)) {
      const std::lock_guard guard(index->lock);
      index->kept_for_good.insert(borrowed);
    }
  }
}

}  // namespace plugpu::core
