#include "blas.hpp"

#include <pthread.h>
#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/once.hpp>
#include <plugpu/sdk/shared_library.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <string_view>

#include "thread.hpp"

namespace plugpu::cpu {
namespace {

// OpenBLAS stops its threads before a fork and frees its buffers at exit, whether or not a product
// is running. So both first wait for the products that are inside, and let no more in.
class Admission {
 public:
  // False once the process is exiting.
  bool enter() noexcept {
    // It also ends the process when too many threads call it at once.
    constexpr int most_inside = 32;
    for (Backoff backoff;; backoff.pause()) {
      if (++inside_ <= most_inside && forks_ == 0 && !exiting_) {
        return true;
      }
      leave();
      if (exiting_) {
        return false;
      }
    }
  }
  void leave() noexcept { --inside_; }

  void before_fork() noexcept {
    ++forks_;
    wait_until_empty();
  }
  void in_parent() noexcept { --forks_; }
  void in_child() noexcept {
    forks_ = 0;
    inside_ = 0;
  }
  void before_exit() noexcept {
    exiting_ = true;
    wait_until_empty();
  }

 private:
  void wait_until_empty() const noexcept {
    for (Backoff backoff; inside_ != 0;) {
      backoff.pause();
    }
  }

  std::atomic<int> inside_{0};
  std::atomic<int> forks_{0};
  std::atomic<bool> exiting_{false};
};

constinit Admission admission;

// From "OpenBLAS 0.3.21 NO_LAPACKE DYNAMIC_ARCH …".
plugpu_library_info parse_configuration(std::string_view configuration) noexcept {
  auto info = sdk::make_record<plugpu_library_info>();
  constexpr std::string_view name = "OpenBLAS";
  sdk::write_text(info.name, name);
  if (configuration.starts_with(name)) {
    const char* end = configuration.data() + configuration.size();
    const char* separator = configuration.data() + name.size();
    for (std::int32_t* number : {&info.major, &info.minor, &info.patch}) {
      separator = separator == end ? end : std::from_chars(separator + 1, end, *number).ptr;
    }
  }
  return info;
}

// For an empty sum, where BLAS has rules of its own for the strides, and for exit handlers.
void multiply_plainly(const plugpu_gemm_arguments& product) noexcept {
  const auto element = [&](const float* matrix, std::uint64_t stride, std::uint32_t transposed,
                           std::uint64_t row, std::uint64_t column) {
    return (product.flags & transposed) != 0 ? matrix[column * stride + row]
                                             : matrix[row * stride + column];
  };
  for (std::uint64_t row = 0; row < product.m; ++row) {
    for (std::uint64_t column = 0; column < product.n; ++column) {
      float sum = 0;
      for (std::uint64_t inner = 0; inner < product.k; ++inner) {
        sum += element(product.a, product.a_stride, PLUGPU_GEMM_TRANSPOSE_A, row, inner) *
               element(product.b, product.b_stride, PLUGPU_GEMM_TRANSPOSE_B, inner, column);
      }
      float& result = product.c[row * product.c_stride + column];
      result = product.alpha * sum + (product.beta == 0 ? 0 : product.beta * result);
    }
  }
}

}  // namespace

const Blas& Blas::get() {
  static constinit sdk::Once<Blas> blas;
  return blas.get([] { return Blas(); });
}

Blas::Blas() {
  static constexpr std::array names{"libopenblas.so.0", "libopenblas.so"};
  const SignalsBlocked blocked;  // It starts its threads as it loads.
  const auto library = [] {
    try {
      return sdk::SharedLibrary::open(names);
    } catch (const sdk::Error& error) {
      throw sdk::Error(error.status(),
                       std::string(error.what()) + ". Install OpenBLAS (on Debian, libopenblas0)");
    }
  }();
  path_ = library.path();
  const std::string_view configuration = library.require<char* (*)()>("openblas_get_config")();
  if (configuration.find("USE64BITINT") != std::string_view::npos) {
    throw sdk::Error(PLUGPU_UNSUPPORTED,
                     std::string(path_) + " takes 64-bit integers. Use an ordinary OpenBLAS build");
  }
  info_ = parse_configuration(configuration);
  sgemm_ = library.require<Sgemm>("cblas_sgemm");
  // Registered after OpenBLAS's own handlers, these run before them.
  if (pthread_atfork([] { admission.before_fork(); }, [] { admission.in_parent(); },
                     [] { admission.in_child(); }) != 0 ||
      std::atexit([] { admission.before_exit(); }) != 0) {
    throw std::bad_alloc();
  }
}

void Blas::check_sizes(const plugpu_gemm_arguments& product) {
  if (std::max({product.m, product.n, product.k, product.a_stride, product.b_stride,
                product.c_stride}) > INT_MAX) {
    throw sdk::Error(PLUGPU_UNSUPPORTED,
                     "OpenBLAS takes no size or stride above " + std::to_string(INT_MAX));
  }
}

void Blas::gemm(const plugpu_gemm_arguments& product) const noexcept {
  if (product.k == 0 || !admission.enter()) {
    multiply_plainly(product);
    return;
  }
  // The values of CBLAS_ORDER and CBLAS_TRANSPOSE, so that the build needs no cblas.h.
  constexpr int row_major = 101;
  constexpr int as_stored = 111;
  constexpr int transposed = 112;
  const auto layout = [&](std::uint32_t flag) {
    return (product.flags & flag) != 0 ? transposed : as_stored;
  };
  const auto narrow = [](std::uint64_t size) { return static_cast<int>(size); };
  sgemm_(row_major, layout(PLUGPU_GEMM_TRANSPOSE_A), layout(PLUGPU_GEMM_TRANSPOSE_B),
         narrow(product.m), narrow(product.n), narrow(product.k), product.alpha, product.a,
         narrow(product.a_stride), product.b, narrow(product.b_stride), product.beta, product.c,
         narrow(product.c_stride));
  admission.leave();
}

}  // namespace plugpu::cpu
