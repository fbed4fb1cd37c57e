#pragma once

#include <algorithm>
#include <array>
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

  // For the type of `Owner`, to give it __exit__. As a plain method of Python's, whose arguments
  // nothing looks at, it costs a fraction of a bound one.
  template <class Owner>
  static nb::type_slots exit_slots() {
    static std::array<PyMethodDef, 2> methods{
        {{"__exit__", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&exit<Owner>)),
          METH_FASTCALL, nullptr},
         {}}};
    static const std::array<PyType_Slot, 2> slots{{{Py_tp_methods, methods.data()}, {}}};
    return nb::type_slots(slots.data());
  }

 private:
  struct Entry {
    const void* owner;
    Guard guard;
  };

  template <class Owner>
  static PyObject* exit(PyObject* self, PyObject* const* /*arguments*/,
                        Py_ssize_t /*count*/) noexcept {
    std::vector<Entry>& entries = open();
    const auto found = std::find_if(
        entries.rbegin(), entries.rend(),
        [owner = nb::inst_ptr<Owner>(self)](const Entry& entry) { return entry.owner == owner; });
    if (found == entries.rend()) {
      PyErr_SetString(PyExc_RuntimeError,
                      "this thread did not enter the `with` block that it leaves");
      return nullptr;
    }
    Exit(&found->guard);
    entries.erase(std::next(found).base());
    Py_RETURN_NONE;
  }

  static std::vector<Entry>& open() {
    thread_local std::vector<Entry> entries;
    return entries;
  }
};

}  // namespace plugpu::python
