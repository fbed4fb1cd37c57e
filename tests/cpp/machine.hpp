#pragma once

#include <plugpu/testing/fake.h>
#include <plugpu/plugpu.hpp>

#include <atomic>
#include <cstdint>
#include <string>

#include "support/test.hpp"

namespace plugpu::test {

// Three CPU devices and two fake GPUs.
struct Machine {
  Machine() {
    set_setting("backends", "cpu,fake");
    set_setting("cpu_devices", "3");
    add_plugin_folder(built("FAKE_PLUGIN_FOLDER"));
    set_setting("fake_devices", "2");
  }

  // Makes the next call of one of the fake plugin's entries fail.
  void fail_next(const char* entry, plugpu_status status) const {
    const auto control = fake.extension<plugpu_ext_fake>(PLUGPU_EXT_FAKE).value();
    plugpu_error error{.struct_size = sizeof(plugpu_error), .vendor_code = 0, .message = ""};
    REQUIRE(control.table->fail(control.instance, entry, status, 1, 1, &error) == PLUGPU_OK);
  }

  Backend cpu = backend("cpu");
  Backend fake = backend("fake");
};

// What `action` throws, or an Error whose status is ok.
template <class Action>
Error error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return {Status::ok, "", "nothing was thrown"};
}

template <class Action>
Status status_of(Action action) {
  return error_of(action).status();
}

// Holds back the later work of a stream until it is opened, at the latest when it ends.
class Gate {
 public:
  explicit Gate(StreamView stream) {
    stream.enqueue([this] { open_.wait(false); });
    passed_ = stream.record();
  }
  ~Gate() {
    open();
    passed_.synchronize();
  }

  void open() {
    open_ = true;
    open_.notify_all();
  }

 private:
  std::atomic<bool> open_ = false;
  Event passed_;
};

}  // namespace plugpu::test
