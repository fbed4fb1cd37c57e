#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include "base/failure.hpp"
#include "base/lock.hpp"

namespace plugpu::core {

enum class HandleKind : std::uint64_t { stream, event, module, kernel, graph, loan, tensor };

// Maps the handles of one kind to their objects. A handle is a number, never an address:
//
//   63         32 31      4 3    1 0
//   | generation |  slot   | kind |1|
//
// so one that is stale, of another kind or plain garbage is refused without touching freed memory.
// Looking up takes no lock.
template <typename Handle, typename T, HandleKind Kind>
class HandleTable {
 public:
  static Handle insert(T value) {
    Slot& slot = take_slot();
    slot.value = std::move(value);
    return issue(slot);
  }

  // `prepare` makes the value in place, from a T{} or from whatever end() left in the slot.
  template <typename Prepare>
  static Handle insert_with(Prepare prepare) {
    Slot& slot = take_slot();
    try {
      prepare(slot.value);
    } catch (...) {
      auto& spare = immortal<Spare>();
      const std::lock_guard guard(spare.lock);
      spare.add(slot);
      throw;
    }
    return issue(slot);
  }

  static T* find(Handle handle) noexcept {
    Slot* slot = slot_of(handle);
    return slot != nullptr && slot->handle.load(std::memory_order_acquire) == bits(handle)
               ? &slot->value
               : nullptr;
  }

  // Of two threads that end one handle, one succeeds. It calls `last_use` with the value, under a
  // leaf lock.
  template <typename Use>
  static bool try_end(Handle handle, Use last_use) {
    Slot* slot = slot_of(handle);
    if (slot == nullptr) {
      return false;
    }
    auto& spare = immortal<Spare>();
    const std::lock_guard guard(spare.lock);
    if (slot->handle.load(std::memory_order_relaxed) != bits(handle)) {
      return false;
    }
    slot->handle.store(0, std::memory_order_relaxed);
    spare.add(*slot);
    last_use(slot->value);
    return true;
  }

  template <typename Use>
  static void end(Handle handle, Use last_use) {
    if (!try_end(handle, last_use)) [[unlikely]] {
      refuse(handle);
    }
  }

  // Visits what end() has left, under a leaf lock.
  template <typename Visit>
  static void visit_ended(Visit visit) {
    auto& spare = immortal<Spare>();
    const std::lock_guard guard(spare.lock);
    for (Slot* slot = spare.first; slot != nullptr; slot = slot->next_spare) {
      visit(slot->value);
    }
  }

  // Does nothing if the handle has ended already.
  static void erase(Handle handle) {
    T taken{};
    try_end(handle, [&](T& value) { std::swap(taken, value); });
  }

  static T& at(Handle handle) {
    T* value = find(handle);
    if (value == nullptr) [[unlikely]] {
      refuse(handle);
    }
    return *value;
  }

  static T take(Handle handle) {
    T taken{};
    end(handle, [&](T& value) { std::swap(taken, value); });
    return taken;
  }

 private:
  static constexpr unsigned slot_shift = 4;
  static constexpr std::uint64_t generation_step = std::uint64_t{1} << 32;
  static constexpr std::uint64_t kind_bits = static_cast<std::uint64_t>(Kind) << 1 | 1;
  static constexpr std::size_t chunk_size = 256;
  static constexpr std::size_t chunk_count = 1 << 16;

  struct Slot {
    std::atomic<std::uint64_t> handle{0};
    T value{};
    std::uint64_t issued = 0;
    Slot* next_spare = nullptr;
  };

  struct Spare {
    void add(Slot& slot) noexcept { slot.next_spare = std::exchange(first, &slot); }

    Lock lock;
    Slot* first = nullptr;
    std::size_t used = 0;
  };

  static std::uint64_t bits(Handle handle) noexcept {
    return reinterpret_cast<std::uintptr_t>(handle);
  }

  static Slot* slot_of(Handle handle) noexcept {
    const std::size_t index = (bits(handle) >> slot_shift) % (chunk_size * chunk_count);
    Slot* chunk = chunks_[index / chunk_size].load(std::memory_order_acquire);
    return chunk != nullptr && handle != nullptr ? chunk + index % chunk_size : nullptr;
  }

  static Handle issue(Slot& slot) noexcept {
    slot.issued += generation_step;
    slot.handle.store(slot.issued, std::memory_order_release);
    return reinterpret_cast<Handle>(slot.issued);  // NOLINT(performance-no-int-to-ptr)
  }

  static Slot& take_slot() {
    auto& spare = immortal<Spare>();
    const std::lock_guard guard(spare.lock);
    if (spare.first != nullptr) {
      return *std::exchange(spare.first, spare.first->next_spare);
    }
    const std::size_t index = spare.used;
    if (index == chunk_size * chunk_count) {
      fail(PLUGPU_OUT_OF_MEMORY, "{} {}s exist already. Destroy some.", index, noun());
    }
    std::atomic<Slot*>& chunk = chunks_[index / chunk_size];
    if (index % chunk_size == 0) {
      chunk.store(new Slot[chunk_size], std::memory_order_release);
    }
    ++spare.used;
    Slot& slot = chunk.load(std::memory_order_relaxed)[index % chunk_size];
    slot.issued = index << slot_shift | kind_bits;
    return slot;
  }

  static const char* noun() {
    constexpr std::array nouns{"stream", "event",        "module", "kernel",
                               "graph",  "library loan", "tensor"};
    return nouns[static_cast<std::size_t>(Kind)];
  }

  [[noreturn, gnu::cold]] static void refuse(Handle handle) {
    const char* trouble = "is a handle of another kind";
    if (handle == nullptr) {
      trouble = "is null, or was moved from";
    } else if (bits(handle) % (1U << slot_shift) == kind_bits) {
      trouble = "has been destroyed";
    }
    fail(PLUGPU_INVALID_HANDLE, "the {} {}", noun(), trouble);
  }

  static inline constinit std::array<std::atomic<Slot*>, chunk_count> chunks_{};
};

}  // namespace plugpu::core
