#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <plugpu/sdk/once.hpp>
#include <utility>
#include <vector>

#include "facts.hpp"
#include "ref.hpp"

namespace plugpu::opencl {

// Each has a context of its own, made on first use. One for a whole platform would cost memory on
// every GPU, and let the driver move buffers between them.
class Device {
 public:
  Device(std::int32_t index, Facts facts) : index_(index), facts_(std::move(facts)) {}

  [[nodiscard]] std::int32_t index() const noexcept { return index_; }
  [[nodiscard]] const Facts& facts() const noexcept { return facts_; }

  cl_context context();
  QueueRef make_queue(cl_command_queue_properties properties = 0);
  BufferRef make_buffer(std::size_t size, cl_mem_flags flags = 0, void* storage = nullptr);

  // For the plugin's own blocking calls. It never waits for a stream.
  cl_command_queue own_queue();

  // These take an event of this device whose queue has been flushed. A null one is done.
  bool is_done(cl_event event);
  void wait(cl_event event);

  void check_not_lost() const;
  [[noreturn]] void lose(cl_int result);

 private:
  std::int32_t index_;
  Facts facts_;
  sdk::Once<ContextRef> context_;
  sdk::Once<QueueRef> own_queue_;
  std::atomic<cl_int> loss_{CL_SUCCESS};
};

// Called once, before the two below.
void set_devices(std::vector<Facts> all);

// 0 if the start failed.
std::int32_t device_count() noexcept;
Device& device_at(std::int32_t index) noexcept;

// A `T(device)` for each device, made on first use and never destroyed.
template <typename T>
class PerDevice {
 public:
  T& operator[](Device& device) {
    return slots()[device.index()].get([&device] { return T(device); });
  }

  [[nodiscard]] T* find(const Device& device) { return slots()[device.index()].find(); }

 private:
  using Slots = std::deque<sdk::Once<T>>;

  Slots& slots() {
    return slots_.get([] { return Slots(device_count()); });
  }

  sdk::Once<Slots> slots_;
};

}  // namespace plugpu::opencl
