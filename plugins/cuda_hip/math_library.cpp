#include "cuda_hip/math_library.hpp"

#include <plugpu/sdk/matrix_product.hpp>
#include <plugpu/sdk/record.hpp>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "cuda_hip/result.hpp"
#include "cuda_hip/vendor_library.hpp"

namespace plugpu::cuda_hip {
namespace {

// 2, 3 and 60303 for "/opt/rocm/lib/libhipblas.so.2.3.60303".
std::array<int, 3> version_in_file_name(std::string_view path) {
  constexpr std::string_view suffix = ".so";
  std::array<int, 3> parts{};
  const std::size_t found = path.rfind(suffix);
  std::string_view rest = found == std::string_view::npos ? "" : path.substr(found + suffix.size());
  for (int& part : parts) {
    if (rest.starts_with('.')) {
      const char* end = std::from_chars(rest.data() + 1, rest.data() + rest.size(), part).ptr;
      rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    }
  }
  return parts;
}

int mode_for(const GemmModes& modes, const plugpu_matrix_product& product) {
  if (product.factor_type == PLUGPU_TYPE_FLOAT32) {
    return (product.flags & PLUGPU_GEMM_TF32) != 0 ? modes.tf32 : modes.float32;
  }
  return product.factor_type == PLUGPU_TYPE_FLOAT64 ? 0 : modes.of_16_bits;
}

}  // namespace

MathLibrary::MathLibrary(const LibrarySpec& spec, const sdk::SharedLibrary& library)
    : calls_(spec, library),
      typed_gemm_(spec, library),
      path_(real_path(library)),
      lifetime_(spec.name) {
  if (calls_.missing() != nullptr) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, path_ + " has no " + calls_.missing());
  }
}

std::array<int, 3> MathLibrary::version() const {
  if (calls_.version_by_property != nullptr) {
    std::array<int, 3> parts{};
    int property = 0;
    for (int& part : parts) {
      check(calls_.version_by_property(property++, &part));
    }
    return parts;
  }
  if (calls_.version_by_parts != nullptr) {
    std::size_t major = 0;
    std::size_t minor = 0;
    std::size_t patch = 0;
    check(calls_.version_by_parts(&major, &minor, &patch));
    return {static_cast<int>(major), static_cast<int>(minor), static_cast<int>(patch)};
  }
  return version_in_file_name(path_);
}

plugpu_library_info MathLibrary::info() const {
  const auto [major, minor, patch] = version();
  plugpu_library_info info{sizeof info, major, minor, patch, {}};
  sdk::write_text(info.name, calls_.spec.name);
  return info;
}

void* MathLibrary::create() const {
  const LibraryLifetime::Call call(lifetime_, LibraryLifetime::Use::create_handle);
  void* handle = nullptr;
  const int type = calls_.spec.generator_type;
  check(type != 0 ? calls_.create_generator(&handle, type) : calls_.create(&handle));
  return handle;
}

void MathLibrary::destroy(void* handle) const {
  const LibraryLifetime::Call call(lifetime_, LibraryLifetime::Use::other);
  check(calls_.destroy(handle));
}

void MathLibrary::bind(void* handle, plugpu_native_stream stream) const {
  const LibraryLifetime::Call call(lifetime_, LibraryLifetime::Use::other);
  set_stream_and_default_modes(handle, stream);
}

void MathLibrary::set_stream_and_default_modes(void* handle, plugpu_native_stream stream) const {
  check(calls_.set_stream(handle, stream));
  for (const auto set_mode : calls_.set_mode) {
    if (set_mode != nullptr) {
      check(set_mode(handle, 0));
    }
  }
}

// Setting the seed does not reset the generator's offset.
void MathLibrary::restart(void* generator, std::uint64_t seed) const {
  const LibraryLifetime::Call call(lifetime_, LibraryLifetime::Use::other);
  check(calls_.set_seed(generator, seed));
  check(calls_.set_offset(generator, 0));
}

void MathLibrary::gemm(void* handle, const plugpu_gemm_arguments& product) const {
  const LibraryLifetime::Call call(lifetime_, LibraryLifetime::Use::gemm);
  const ColumnMajor shape(calls_.spec, sdk::detail::as_product(product));
  set_gemm_mode(handle, calls_.spec.gemm_modes.float32);
  check(calls_.gemm(handle, shape.left_operation, shape.right_operation, shape.rows, shape.columns,
                    shape.depth, &product.alpha, product.b, shape.left_stride, product.a,
                    shape.right_stride, &product.beta, product.c, shape.result_stride));
}

void MathLibrary::bind_and_gemm(void* handle, plugpu_native_stream stream,
                                const plugpu_matrix_product& batch) const {
  // A batch becomes a dimension of a grid, and not every one of rocBLAS's kernels splits it.
  constexpr std::uint64_t most_at_once = 65'535;
  const LibraryLifetime::Call call(lifetime_, LibraryLifetime::Use::typed_gemm);
  if (!typed_gemm_.exists()) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, path_ + " has no product of these types");
  }
  const ColumnMajor shape(calls_.spec, batch);
  set_stream_and_default_modes(handle, stream);
  set_gemm_mode(handle, mode_for(calls_.spec.gemm_modes, batch));
  for (std::uint64_t first = 0; first < batch.batch_count; first += most_at_once) {
    plugpu_matrix_product part = sdk::detail::product_at(batch, first);
    part.batch_count = std::min(most_at_once, batch.batch_count - first);
    const int result = typed_gemm_.queue(handle, shape, part);
    if (first == 0 && result != 0 && std::ranges::count(calls_.spec.cannot_multiply, result) != 0) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, path_ + " has no such product for this GPU", result);
    }
    check(result);
  }
}

// The handle has just been bound, which leaves it in the default mode.
void MathLibrary::set_gemm_mode(void* handle, int mode) const {
  if (mode != 0 && calls_.set_gemm_mode != nullptr) {
    check(calls_.set_gemm_mode(handle, mode));
  }
}

void MathLibrary::check(int result) const {
  if (result != 0) {
    const std::string text = std::string(calls_.spec.name) + " failed";
    const char* name = calls_.error_text != nullptr ? calls_.error_text(result) : nullptr;
    throw sdk::Error(
        result == calls_.spec.out_of_memory ? PLUGPU_OUT_OF_MEMORY : PLUGPU_VENDOR_ERROR,
        vendor_words(text.c_str(), name, result), result);
  }
}

}  // namespace plugpu::cuda_hip
