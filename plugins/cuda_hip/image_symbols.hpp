#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plugpu::cuda_hip {

struct ImageSymbols {
  std::vector<std::string> kernels;
  std::vector<std::string> variables;
};

// What a cubin, a HIP code object, an offload bundle or PTX defines. Nothing for a fatbin or a
// compressed bundle, which only the driver can unpack.
std::optional<ImageSymbols> read_symbols(std::string_view image);

}  // namespace plugpu::cuda_hip
