#pragma once

// Waiting without the interpreter's lock. On the main thread a signal's handler still runs, and
// what it raises, such as KeyboardInterrupt, ends the wait. The work itself goes on.

#include "bindings.hpp"

namespace plugpu::python {

// Lets other Python threads run while it lives.
class WithoutGil {
 public:
  WithoutGil() noexcept : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

auto without_gil(const auto& work) {
  const WithoutGil unlocked;
  return work();
}

using ReleaseGil = nb::call_guard<WithoutGil>;

void wait_for(StreamView stream);
void wait_for(const Event& event);
void wait_for(Device device);

}  // namespace plugpu::python
