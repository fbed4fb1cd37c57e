#include "loader/selection.hpp"

#include "api/entry.hpp"
#include "api/handle_list.hpp"

namespace plugpu::core {
namespace {

plugpu_status choose_device_among(const char* operation, Device& (*choose)(Backend*),
                                  plugpu_backend backend, plugpu_device* device) {
  return entry(operation, [&] {
    plugpu_device& result = required(device, "device");
    result = to_handle(choose(backend != nullptr ? &from_handle(backend) : nullptr));
  });
}

}  // namespace
}  // namespace plugpu::core

using namespace plugpu::core;

plugpu_status plugpu_device_list(plugpu_device* devices, size_t capacity, size_t* count) {
  return entry(__func__, [&] { write_handle_list(all_devices, devices, capacity, count); });
}

plugpu_status plugpu_gpu_list(plugpu_device* devices, size_t capacity, size_t* count) {
  return entry(__func__, [&] { write_handle_list(all_gpus, devices, capacity, count); });
}

plugpu_status plugpu_device_parse(const char* text, plugpu_device* device) {
  return entry(__func__, [&] {
    plugpu_device& result = required(device, "device");
    result = to_handle(parse_device(&required(text, "text")));
  });
}

plugpu_status plugpu_device_default(plugpu_device* device) {
  return entry(__func__, [&] {
    plugpu_device& result = required(device, "device");
    result = to_handle(default_device());
  });
}

plugpu_status plugpu_device_with_most_free_memory(plugpu_backend backend, plugpu_device* device) {
  return choose_device_among(__func__, device_with_most_free_memory, backend, device);
}

plugpu_status plugpu_local_rank(int32_t* rank) {
  return host_entry(__func__, [&] { required(rank, "rank") = local_rank().value_or(-1); });
}

plugpu_status plugpu_device_for_local_rank(plugpu_backend backend, plugpu_device* device) {
  return choose_device_among(__func__, device_for_local_rank, backend, device);
}
