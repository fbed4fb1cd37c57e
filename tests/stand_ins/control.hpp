#pragma once

// What a test can ask of a simulated driver, and do to it. Each driver exports `standin_control`,
// which gives this table. What the machine looks like is set by variables: see docs/simulators.md.

#include <cstdint>

namespace standin {

// Objects that are alive on one device.
struct Census {
  int contexts = 0;
  int allocations = 0;
  int streams = 0;
  int events = 0;
  int modules = 0;
  int graphs = 0;
  int handles = 0;
  int registrations = 0;
  int peers = 0;  // Devices whose memory this one has been given access to.

  bool operator==(const Census&) const = default;
};

struct HandleFacts {
  int device = -1;  // -1 if there is no such handle.
  void* stream = nullptr;
};

struct Control {
  Census (*census)(int device);
  HandleFacts (*handle_facts)(void* handle);

  // How often the entry of that name has been called, or any entry if it is null.
  std::uint64_t (*calls)(const char* name);

  // The first call that broke a rule of the vendor's, or empty text. A destructor may swallow the
  // error, and a real driver reports some of these mistakes only by misbehaving.
  const char* (*misuse)();

  // How many host threads are waiting inside the driver.
  int (*blocked_threads)();

  // Makes the `nth` call from now on fail with `code` and do nothing. Only calls of `name` count,
  // unless it is null. An `nth` of 0 calls the failure off.
  void (*fail_call)(const char* name, std::uint64_t nth, int code);

  // The entry that the latest `fail_call` struck, or empty text if none has been struck yet.
  const char* (*failed_call)();

  // As if a kernel had touched a bad address just now.
  void (*fault)(int device);

  // As if other code had made a call that no capture survives.
  void (*break_captures)();

  // A paused device takes work and runs none.
  void (*pause)(int device);
  void (*resume)(int device);

  // Sets how much of the device's memory other processes hold.
  void (*occupy)(int device, std::uint64_t bytes);
};

}  // namespace standin

extern "C" __attribute__((visibility("default"))) const standin::Control* standin_control();
