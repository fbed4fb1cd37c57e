#pragma once

// The one way into the simulator: counting, injected failures, the lock and error codes.

#include "simulator/code.hpp"

namespace standin {

Code dispatch(const char* name, void (*body)(void* state), void* state);

template <class Body>
Code dispatch(const char* name, Body body) {
  return dispatch(
      name, [](void* state) { (*static_cast<Body*>(state))(); }, &body);
}

// From now on this thread runs the host's callbacks, and so may not call the driver.
void become_callback_thread();

// Starts the driver unless it has started. Fails, hangs or crashes if a variable says so.
void start_driver();

}  // namespace standin
