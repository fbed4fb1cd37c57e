#include "api/objects.hpp"
#include "ops/fill.hpp"
#include "ops/gemm.hpp"
#include "ops/reduce.hpp"

using namespace plugpu::core;

namespace {

plugpu_status find_norm(const char* operation, plugpu_device device, const Differences& terms,
                        double* norm) {
  return entry(operation, [&] {
    double& result = required(norm, "norm");
    result = root_of_squares(from_handle(device), terms, 1);
  });
}

plugpu_status find_rms(const char* operation, plugpu_device device, const Differences& terms,
                       double* difference) {
  return entry(operation, [&] {
    double& result = required(difference, "difference");
    Device& record = from_handle(device);
    if (terms.count != 0) {
      required(static_cast<const std::byte*>(terms.host_values), "host_values");
    }
    result = root_of_squares(record, terms, terms.count);
  });
}

}  // namespace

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
  return find_norm(__func__, device, {PLUGPU_TYPE_FLOAT32, values, nullptr, count}, norm);
}

plugpu_status plugpu_norm(plugpu_device device, plugpu_type type, const void* values, size_t count,
                          double* norm) {
  return find_norm(__func__, device, {type, values, nullptr, count}, norm);
}

plugpu_status plugpu_rms_difference_f32(plugpu_device device, const float* values,
                                        const float* host_values, size_t count,
                                        double* difference) {
  return find_rms(__func__, device, {PLUGPU_TYPE_FLOAT32, values, host_values, count}, difference);
}

plugpu_status plugpu_rms_difference(plugpu_device device, plugpu_type type, const void* values,
                                    const void* host_values, size_t count, double* difference) {
  return find_rms(__func__, device, {type, values, host_values, count}, difference);
}

plugpu_status plugpu_gemm(plugpu_device device, const plugpu_matrix_product* product) {
  return entry(__func__, [&] { gemm(from_handle(device), read_record(product, "product")); });
}

plugpu_status plugpu_gemm_f32(plugpu_device device, const plugpu_gemm_arguments* arguments) {
  return entry(__func__, [&] { gemm(from_handle(device), read_record(arguments, "arguments")); });
}
