#include "device.hpp"

#include <array>
#include <plugpu/sdk/host.hpp>
#include <string>

#include "exit_delay.hpp"

namespace plugpu::opencl {
namespace {

constinit sdk::Once<std::deque<Device>> all_devices;

void CL_CALLBACK log_driver_message(const char* message, const void* /*details*/,
                                    std::size_t /*size*/, void* /*user*/) noexcept {
  sdk::host().log(PLUGPU_LOG_INFO, message);
}

}  // namespace

cl_context Device::context() {
  const auto make = [this] {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(facts_.platform), 0};
    sdk::log(PLUGPU_LOG_INFO, "opencl:" + std::to_string(index_) + " keeps its memory in " +
                                  (facts_.uses_svm ? "SVM" : "cl_mem buffers"));
    return ContextRef::make("clCreateContext", cl.CreateContext, properties.data(), 1U, &facts_.id,
                            &log_driver_message, nullptr);
  };
  if (const ContextRef* made = context_.find()) {
    return made->get();
  }
  const DriverWork work;
  return context_.get(make).get();
}

QueueRef Device::make_queue(cl_command_queue_properties properties) {
  check_not_lost();
  return QueueRef::make("clCreateCommandQueue", cl.CreateCommandQueue, context(), facts_.id,
                        properties);
}

BufferRef Device::make_buffer(std::size_t size, cl_mem_flags flags, void* storage) {
  check_not_lost();
  return BufferRef::make("clCreateBuffer", cl.CreateBuffer, context(), flags | CL_MEM_READ_WRITE,
                         size, storage);
}

cl_command_queue Device::own_queue() {
  return own_queue_.get([this] { return make_queue(); }).get();
}

bool Device::is_done(cl_event event) {
  check_not_lost();
  if (event == nullptr) {
    return true;
  }
  cl_int state = CL_COMPLETE;
  const cl_int result =
      cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  if (result != CL_SUCCESS || state < 0) {
    lose(result != CL_SUCCESS ? result : state);
  }
  return state == CL_COMPLETE;
}

void Device::wait(cl_event event) {
  check_not_lost();
  const cl_int result = event != nullptr ? cl.WaitForEvents(1, &event) : CL_SUCCESS;
  if (result == CL_OUT_OF_HOST_MEMORY) {
    fail(result, "clWaitForEvents failed");
  }
  if (result != CL_SUCCESS) {
    is_done(event);  // Its state tells more.
    lose(result);
  }
}

void Device::check_not_lost() const {
  if (const cl_int loss = loss_.load(std::memory_order_relaxed); loss != CL_SUCCESS) [[unlikely]] {
    fail(loss, "earlier work failed, and the device is unusable until the process ends",
         PLUGPU_DEVICE_LOST);
  }
}

// OpenCL leaves a context undefined once one of its commands has failed.
void Device::lose(cl_int result) {
  cl_int none = CL_SUCCESS;
  loss_.compare_exchange_strong(none, result);
  check_not_lost();
  __builtin_unreachable();
}

void set_devices(std::vector<Facts> all) {
  all_devices.get([&all] {
    std::deque<Device> devices;
    for (Facts& facts : all) {
      devices.emplace_back(static_cast<std::int32_t>(devices.size()), std::move(facts));
    }
    return devices;
  });
}

std::int32_t device_count() noexcept {
  const auto* devices = all_devices.find();
  return devices != nullptr ? static_cast<std::int32_t>(devices->size()) : 0;
}

Device& device_at(std::int32_t index) noexcept {
  return (*all_devices.find())[index];
}

}  // namespace plugpu::opencl
