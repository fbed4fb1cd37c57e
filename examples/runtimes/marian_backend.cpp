// usage: marian_backend [DEVICE...]        by default every device
//
// A backend object like Marian's. One class serves the CPU and both vendors' GPUs.

#include <plugpu/plugpu.hpp>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>
#include <vector>

namespace {

class TensorBackend {
 public:
  // A subsequence for each index gives devices independent numbers from one seed.
  TensorBackend(plugpu::Device device, std::uint64_t seed)
      : device_(device), generator_(seed, static_cast<std::uint64_t>(device.index())) {}

  // Marian's kernels run on each thread's own stream, so plugpu's work goes there too.
  void set_device() const {
    device_.make_current();
    device_.per_thread_stream().make_current();
  }
  void synchronize() const { device_.per_thread_stream().synchronize(); }
  plugpu::Generator& random_generator() { return generator_; }

  // A cublasHandle_t or hipblasHandle_t, and likewise for sparse matrices. A library that is never
  // asked for is never opened.
  void* blas_handle() { return on_first_use(blas_, plugpu::Library::blas); }
  void* sparse_handle() { return on_first_use(sparse_, plugpu::Library::sparse); }

  // A GPU accepts these, logs once that it ignores them, and reads back the defaults.
  void set_optimized() const { plugpu::set_option(device_, "optimized", true); }
  bool is_optimized() const { return plugpu::option<bool>(device_, "optimized"); }
  void set_gemm_type(const char* type) const { plugpu::set_option(device_, "gemm_type", type); }
  std::string gemm_type() const { return plugpu::option<std::string>(device_, "gemm_type"); }
  void set_quantize_range(float to) const { plugpu::set_option(device_, "quantize_range", to); }
  float quantize_range() const { return plugpu::option<float>(device_, "quantize_range"); }

 private:
  void* on_first_use(plugpu::LibraryHandle& handle, plugpu::Library library) const {
    if (!handle) {
      // The handle is kept for good, and the default stream outlives every thread.
      const plugpu::StreamGuard on_stream(device_.default_stream());
      handle = plugpu::LibraryHandle(device_, library);
    }
    return handle.native();
  }

  plugpu::Device device_;
  plugpu::Generator generator_;
  plugpu::LibraryHandle blas_;
  plugpu::LibraryHandle sparse_;
};

void show(plugpu::Device device) {
  constexpr std::uint64_t seed = 42;
  TensorBackend backend(device, seed);
  backend.set_device();

  plugpu::Buffer<float> weights(device, 1000);
  backend.random_generator().uniform(weights);
  backend.synchronize();
  std::cout << device << " first weight: " << weights.to_vector().front() << '\n';

  backend.set_optimized();
  backend.set_gemm_type("packed8");
  backend.set_quantize_range(2.5F);
  std::cout << device << " options: " << std::boolalpha << backend.is_optimized() << ' '
            << backend.gemm_type() << ' ' << backend.quantize_range() << '\n';

  if (plugpu::library_is_available(device.backend(), plugpu::Library::blas)) {
    std::cout << device << " BLAS handle: " << backend.blas_handle() << '\n';
  }
  if (plugpu::library_is_available(device.backend(), plugpu::Library::sparse)) {
    std::cout << device << " sparse handle: " << backend.sparse_handle() << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  for (const char* name : std::span(argv + 1, argv + argc)) {
    show(plugpu::Device::parse(name));
  }
  if (argc == 1) {
    for (const plugpu::Device device : plugpu::devices()) {
      show(device);
    }
  }
  return EXIT_SUCCESS;
} catch (const plugpu::Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
