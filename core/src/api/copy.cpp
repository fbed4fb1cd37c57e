#include "api/objects.hpp"

using namespace plugpu::core;

plugpu_status plugpu_copy(plugpu_device destination_device, void* destination,
                          plugpu_device source_device, const void* source, size_t size) {
  return entry(__func__, [&] {
    const Place to = place_of(destination_device, destination);
    const Place from = place_of(source_device, source);
    if (size != 0) {
      copy(to, from, size);
    }
  });
}
