#include "interop/dlpack_device.hpp"

#include "loader/loading.hpp"
#include "loader/registry.hpp"

namespace plugpu::core {
namespace {

// Pinned and managed memory have types of their own, but no device of their own.
dlpack::Place plain_place(dlpack::Place place) {
  switch (place.type) {
    case dlpack::device_cpu:
    case dlpack::device_cuda_pinned:
    case dlpack::device_rocm_pinned:
      return {dlpack::device_cpu, 0};
    case dlpack::device_cuda_managed:
      return {dlpack::device_cuda, place.id};
    default:
      return place;
  }
}

Backend& backend_of_dlpack_type(std::int32_t type) {
  if (type == dlpack::device_cpu) {
    return find_backend("cpu");
  }
  // The plugins that are in the process go first, so that no other is opened without need.
  for (const auto list : {loaded_backends, listed_backends}) {
    for (Backend* backend : list()) {
      if (type != 0 && load_plugin(*backend) == nullptr &&
          backend->ext.interop.dlpack_device_type == type) {
        return *backend;
      }
    }
  }
  fail(PLUGPU_UNSUPPORTED,
       "no backend has memory of DLPack's device type {}. `plugpu doctor` lists the plugins.",
       type);
}

}  // namespace

dlpack::Place dlpack_place(const Device& device) {
  const std::int32_t type = device.backend->ext.interop.dlpack_device_type;
  if (type != 0) {
    return plain_place({type, device.index});
  }
  if (!device.backend->has(PLUGPU_PLUGIN_HOST_MEMORY)) {
    fail(PLUGPU_UNSUPPORTED, "DLPack has no device type for {}", device.id.c_str());
  }
  return {dlpack::device_cpu, 0};
}

Device& device_at_place(dlpack::Place place, Device* expected) {
  const dlpack::Place plain = plain_place(place);
  if (expected == nullptr) {
    Backend& backend = backend_of_dlpack_type(plain.type);
    start(backend);
    return device_at(backend, plain.id);
  }
  if (dlpack_place(*expected) != plain) {
    fail(PLUGPU_WRONG_DEVICE, "the tensor is on device {} of DLPack's type {}, which is not {}",
         place.id, place.type, expected->id.c_str());
  }
  return *expected;
}

}  // namespace plugpu::core
