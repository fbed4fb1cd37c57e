#pragma once

#include <algorithm>
#include <vector>

#include "bindings.hpp"

namespace plugpu::python {

// The guards of this thread's `with` blocks. One object may be entered many times, and on many
// threads, so it cannot hold them itself.
template <class Guard, auto Enter, auto Exit>
class GuardStack {
 public:
  static void enter(const void* owner, auto target) {
    std::vector<Entry>& entries = open();

    entries.push_back({owner, {}});
    if (const plugpu_status status = Enter(&entries.back().guard, target); status != PLUGPU_OK) {
      entries.pop_back();
      check(status);
    }
  }

  static void exit(const void* owner) {
    std::vector<Entry>& entries = open();
    const auto found = std::find_if(entries.rbegin(), entries.rend(),
                                    [owner](const Entry& entry) { return entry.owner == owner; });
    if (found == entries.rend()) {
      refuse(PyExc_RuntimeError, "this thread did not enter the `with` block that it leaves");
    }
    Exit(&found->guard);
    entries.erase(std::next(found).base());
  }

 private:
  struct Entry {
    const void* owner;
    Guard guard;
  };

  static std::vector<Entry>& open() {
    thread_local std::vector<Entry> entries;
    return entries;
  }
};

}  // namespace plugpu::python
