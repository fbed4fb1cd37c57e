// A host that uses the acme backend's own extension. Put plugpu-acme.so on PLUGPU_PLUGIN_PATH.

#include <plugpu/plugpu.hpp>

#include <cinttypes>
#include <cstdio>

#include "acme.h"

int main() try {
  const plugpu::Backend acme = plugpu::backend("acme");
  plugpu::Buffer<float> values(acme.device(0), 1000);
  plugpu::fill(values, 1.0F);
  values.to_vector();

  if (const auto meter = acme.extension<acme_ext_meter>(ACME_EXT_METER)) {
    std::uint64_t bytes = 0;
    plugpu_error error{sizeof(error), 0, {}};
    if (meter->table->bytes_copied(meter->instance, &bytes, &error) == PLUGPU_OK) {
      std::printf("%" PRIu64 " bytes copied\n", bytes);
    }
  }
} catch (const plugpu::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
