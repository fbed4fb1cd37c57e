#pragma once

#include <cstddef>
#include <list>
#include <memory>

#include "runtime/capture.hpp"
#include "runtime/deferred_action.hpp"
#include "runtime/target.hpp"

namespace plugpu::core {

class Borrowed;
struct BorrowedRange;

// The oldest first. The plain pointer is its key in a graph.
using BorrowedImports = std::list<std::pair<const Borrowed*, std::weak_ptr<Borrowed>>>;

// Memory that is no pool's, and goes back when no work uses it any more: another runtime's tensor,
// or shared memory. The end of a Borrowed only lists the deleter.
class Borrowed : public GraphResource {
 public:
  struct Deleter {
    void (*function)(void* argument) = nullptr;
    void* argument = nullptr;
    Release where = Release::on_callers_thread;
    Device* device = nullptr;  // As in a DeferredAction.
  };

  // From now on use_foreign_range() finds it.
  static std::shared_ptr<Borrowed> track(const void* memory, std::size_t size);

  Borrowed() = default;
  ~Borrowed() override;
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  // Notes that work on `stream` uses the memory.
  void launched_on(Stream& stream) override;

  // The last step of borrowing, since after a failure the memory stays the lender's.
  void give_back_with(Deleter deleter) noexcept { deleter_ = deleter; }

 private:
  BorrowedRange* range_ = nullptr;
  BorrowedImports::iterator entry_;
  Deleter deleter_;
};

// For work on memory that plugpu did not allocate: notes the use in each Borrowed that overlaps it.
void use_foreign_range(const Target& target, const void* memory, std::size_t size);

}  // namespace plugpu::core
