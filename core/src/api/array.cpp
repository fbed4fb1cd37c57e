#include <cmath>

#include "api/objects.hpp"
#include "ops/fill.hpp"
#include "ops/gemm.hpp"
#include "ops/reduce.hpp"

using namespace plugpu::core;

plugpu_status plugpu_fill(plugpu_device device, void* memory, size_t count, const void* pattern,
                          size_t pattern_size) {
  return entry(__func__, [&] {
    Device& record = from_handle(device);
    const std::byte& first = required(static_cast<const std::byte*>(pattern), "pattern");
    if (pattern_size == 0) {
      fail(PLUGPU_INVALID_ARGUMENT, "the pattern of a fill is empty");
    }
    if (count != 0) {
      fill(record, memory, count, {&first, pattern_size});
    }
  });
}

plugpu_status plugpu_norm_f32(plugpu_device device, const float* values, size_t count,
                              double* norm) {
  return entry(__func__, [&] {
    double& result = required(norm, "norm");
    Device& record = from_handle(device);
    result = count != 0 ? std::sqrt(sum_squares(record, values, nullptr, count)) : 0;
  });
}

plugpu_status plugpu_rms_difference_f32(plugpu_device device, const float* values,
                                        const float* host_values, size_t count,
                                        double* difference) {
  return entry(__func__, [&] {
    double& result = required(difference, "difference");
    Device& record = from_handle(device);
    if (count == 0) {
      result = 0;
      return;
    }
    const double sum = sum_squares(record, values, &required(host_values, "host_values"), count);
    result = std::sqrt(sum / static_cast<double>(count));
  });
}

plugpu_status plugpu_gemm(plugpu_device device, const plugpu_matrix_product* product) {
  return entry(__func__, [&] { gemm(from_handle(device), read_record(product, "product")); });
}

plugpu_status plugpu_gemm_f32(plugpu_device device, const plugpu_gemm_arguments* arguments) {
  return entry(__func__, [&] { gemm(from_handle(device), read_record(arguments, "arguments")); });
}
