#pragma once

#include <chrono>
#include <plugpu/testing/fake.hpp>
#include <string>
#include <thread>
#include <vector>

#include "plugins/cuda_hip/host_stream.hpp"
#include "support/driver.hpp"

namespace plugpu::test::model {

enum class Drivers { full, without_peer_access, hip_cannot_wait_for_values, portable_fake };

// Two devices each of the CPU, simulated CUDA, simulated HIP and the fake.
class MixedMachine {
 public:
  static constexpr unsigned device_count = 8;
  static constexpr unsigned cpu_count = 2;  // They come first.

  explicit MixedMachine(Drivers drivers)
      : nvidia_(cuda, {{"PEER", drivers == Drivers::without_peer_access ? "0" : "1"}}),
        amd_(drivers == Drivers::full ? hip : rocm5,
             {{"PEER", drivers == Drivers::without_peer_access ? "0" : "1"},
              {"MISSING",
               drivers == Drivers::hip_cannot_wait_for_values ? "hipStreamWaitValue64" : ""}}) {
    allow_backend("fake");
    set_env("PLUGPU_PLUGIN_PATH", built("FAKE_FOLDER"));
    set_env("PLUGPU_PROBE", "off");
    set_env("PLUGPU_CPU_DEVICES", "2");
    set_env("PLUGPU_FAKE_DEVICES", "2");
    set_env("PLUGPU_FAKE_PORTABLE", drivers == Drivers::portable_fake ? "1" : "0");
    set_env("PLUGPU_FAKE_DISABLE", drivers == Drivers::without_peer_access ? "peer_copy" : "");
  }

  static std::vector<Device> devices() {
    std::vector<Device> all;
    for (const char* name : {"cpu", "cuda", "hip", "fake"}) {
      all.push_back(backend(name).device(0));
      all.push_back(backend(name).device(1));
    }
    return all;
  }

  // A stream that the program made through the vendor, or null if the backend has no vendor.
  [[nodiscard]] void* foreign_stream(Device device) const {
    const Driver* driver = driver_of(device);
    return driver != nullptr
               ? HostStream(*driver, device.index(), HostStream::non_blocking).native()
               : nullptr;
  }

  // Makes the device take work and run none, and gives whether its backend can do that.
  [[nodiscard]] bool pause(Device device) const {
    const Driver* driver = driver_of(device);
    if (driver != nullptr) {
      (*driver)->pause(device.index());
    }
    return driver != nullptr;
  }

  // From another thread, so that the loss also strikes in the middle of a call.
  void lose_after(Device device, std::chrono::microseconds delay) {
    losses_.emplace_back([driver = driver_of(device), index = device.index(), delay] {
      std::this_thread::sleep_for(delay);
      if (driver != nullptr) {
        (*driver)->fault(index);
        (*driver)->resume(index);
      } else {
        testing::Fake().lose_device(index);
      }
    });
  }

  void wait_for_losses() { losses_.clear(); }

  // The `nth` call from now into the device's driver fails, and does nothing.
  void fail_call(Device device, std::uint64_t nth) const {
    if (const Driver* driver = driver_of(device)) {
      (*driver)->fail_call(nullptr, nth, unknown_error_code);
    } else {
      testing::Fake().fail(testing::Fake::any_entry, Status::vendor_error, {.nth = nth});
    }
  }

  void stop_failing() const {
    nvidia_->fail_call(nullptr, 0, 0);
    amd_->fail_call(nullptr, 0, 0);
    testing::Fake().reset();
  }

  // The first rule of each vendor's that was broken.
  [[nodiscard]] std::string misuse() const {
    return std::string(nvidia_->misuse()) + amd_->misuse();
  }

 private:
  [[nodiscard]] const Driver* driver_of(Device device) const {
    if (device.backend() == nvidia_.backend()) {
      return &nvidia_;
    }
    return device.backend() == amd_.backend() ? &amd_ : nullptr;
  }

  Driver nvidia_;
  Driver amd_;
  std::vector<std::jthread> losses_;
};

}  // namespace plugpu::test::model
