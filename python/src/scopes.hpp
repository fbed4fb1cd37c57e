#pragma once

// The `with` blocks that this thread has open. One object may be entered many times, and on many
// threads, so it cannot hold their guards itself. Coroutines and generators leave them in any
// order.

#include <algorithm>
#include <array>
#include <vector>

#include "streams.hpp"

namespace plugpu::python {

// What one block makes current: a device, a stream and its device, or a stream alone.
class Scope {
 public:
  enum class Kind { device, stream, stream_alone };

  // `owner` is the object of the `with` statement, which then lives until the block ends.
  static void open(nb::handle owner, Device device) {
    push({owner, Kind::device, device, nullptr});
  }
  static void open(nb::handle owner, Kind kind, const AnyStream& stream) {
    push({owner, kind, {}, &stream});
  }

  // With a share in its owner, so that it may outlast the block that made it current.
  static AnyStream current_stream(Device device) {
    const StreamView current = device.current_stream();
    const auto found = std::find_if(all().rbegin(), all().rend(), [current](const Scope& scope) {
      return scope.stream_ != nullptr && scope.stream_->view == current;
    });
    return found != all().rend() ? *found->stream_ : AnyStream(current);
  }

  // For the type of an owner, to give it __exit__. As a plain method of Python's, whose arguments
  // nothing looks at, it costs a fraction of a bound one.
  static nb::type_slots exit_slots() {
    static std::array<PyMethodDef, 2> methods{
        {{"__exit__", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&close)),
          METH_FASTCALL, nullptr},
         {}}};
    static const std::array<PyType_Slot, 2> slots{{{Py_tp_methods, methods.data()}, {}}};
    return nb::type_slots(slots.data());
  }

 private:
  Scope(nb::handle owner, Kind kind, Device device, const AnyStream* stream)
      : owner_(owner), kind_(kind), device_(device), stream_(stream) {}

  static void push(const Scope& scope) {
    std::vector<Scope>& scopes = all();
    scopes.push_back(scope);
    if (const plugpu_status status = scopes.back().enter(); status != PLUGPU_OK) {
      scopes.pop_back();
      check(status);
    }
    scope.owner_.inc_ref();
  }

  static std::vector<Scope>& all() {
    thread_local std::vector<Scope> scopes;
    return scopes;
  }

  static PyObject* close(PyObject* self, PyObject* const* /*arguments*/,
                         Py_ssize_t /*count*/) noexcept {
    std::vector<Scope>& scopes = all();
    const auto found = std::find_if(scopes.rbegin(), scopes.rend(),
                                    [self](const Scope& scope) { return scope.owner_.is(self); });
    if (found == scopes.rend()) {
      PyErr_SetString(PyExc_RuntimeError,
                      "this thread did not enter the `with` block that it leaves");
      return nullptr;
    }
    // A later guard would restore what this block made current, so each is left and entered again.
    // One that cannot be entered has nothing to restore.
    std::for_each(scopes.rbegin(), std::next(found), [](Scope& scope) { scope.leave(); });
    const auto later = scopes.erase(std::next(found).base());
    std::for_each(later, scopes.end(), [](Scope& scope) { scope.enter(); });
    Py_DECREF(self);
    Py_RETURN_NONE;
  }

  plugpu_status enter() {
    if (kind_ == Kind::device) {
      return plugpu_device_guard_enter(&guard_.device, device_.handle());
    }
    swap_.current = stream_->view.handle();
    return kind_ == Kind::stream ? plugpu_stream_guard_enter(&guard_, swap_.current)
                                 : plugpu_multi_stream_guard_enter(&swap_, 1);
  }

  void leave() {
    if (kind_ == Kind::device) {
      plugpu_device_guard_exit(&guard_.device);
    } else if (kind_ == Kind::stream) {
      plugpu_stream_guard_exit(&guard_);
    } else {
      plugpu_multi_stream_guard_exit(&swap_, 1);
    }
  }

  nb::handle owner_;  // No nb::object, as a thread ends without the interpreter's lock.
  Kind kind_;
  Device device_;
  const AnyStream* stream_;
  plugpu_stream_guard guard_{};
  plugpu_stream_swap swap_{};
};

}  // namespace plugpu::python
