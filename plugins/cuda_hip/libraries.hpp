#pragma once

#include <plugpu/sdk/once.hpp>

#include <array>
#include <atomic>
#include <string>

#include "cuda_hip/math_library.hpp"
#include "cuda_hip/per_device.hpp"
#include "cuda_hip/scopes.hpp"

namespace plugpu::cuda_hip {

// Handles of the vendor's math libraries, and the seeds that wait for its generators.
template <Adapter V>
class Libraries {
 public:
  static const MathLibrary& opened(plugpu_library library) {
    if (library < 0 || library >= std::ssize(opened_)) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "there is no library " + std::to_string(library));
    }
    return opened_[library].get([library] {
      const LibrarySpec& spec = V::library_specs[library];
      const std::string advice =
          "Install " + std::string(spec.name) + ", or add its folder to LD_LIBRARY_PATH";
      return MathLibrary(
          spec, open_vendor_library(V::library_search(library), PLUGPU_UNSUPPORTED, advice));
    });
  }

  static void seed(std::int32_t device, std::uint64_t seed) {
    seeds_[device].value.store(seed);
    seeds_[device].waiting.store(true);
  }

  static plugpu_library_info library_info(plugpu_library library) { return opened(library).info(); }

  static void* library_create(std::int32_t device, plugpu_library library) {
    void* handle = nullptr;
    use(device, library, [&](const MathLibrary& math) {
      V::check_can_create(device, library);
      handle = math.create();
    });
    if (library == PLUGPU_LIBRARY_RANDOM) {
      seeds_[device].waiting.store(true);
    }
    return handle;
  }

  static void library_bind(std::int32_t device, plugpu_library library, void* handle,
                           plugpu_native_stream stream) {
    use(device, library, [&](const MathLibrary& math) {
      math.bind(handle, stream);
      if (library == PLUGPU_LIBRARY_RANDOM && seeds_[device].waiting.exchange(false)) {
        const OnFailure keep_waiting([device] { seeds_[device].waiting.store(true); });
        math.restart(handle, seeds_[device].value.load());
      }
    });
  }

  static void library_destroy(std::int32_t device, plugpu_library library, void* handle) {
    use(device, library, [&](const MathLibrary& math) { math.destroy(handle); });
  }

  static void library_gemm_f32(std::int32_t device, plugpu_native_stream stream, void* handle,
                               const plugpu_gemm_arguments& product) {
    launch_with_blas(device, stream, [&](const MathLibrary& math) { math.gemm(handle, product); });
  }

  static void library_gemm(std::int32_t device, plugpu_native_stream stream, void* handle,
                           const plugpu_matrix_product& product) {
    launch_with_blas(device, stream,
                     [&](const MathLibrary& math) { math.bind_and_gemm(handle, stream, product); });
  }

 private:
  struct Seed {
    std::atomic<std::uint64_t> value{0};
    std::atomic<bool> waiting{false};
  };

  static void launch_with_blas(std::int32_t device, plugpu_native_stream stream, auto work) {
    use(device, PLUGPU_LIBRARY_BLAS, [&](const MathLibrary& math) {
      check_stream_is_usable<V>(stream);
      V::check_can_launch(Native{stream});
      work(math);
    });
  }

  static void use(std::int32_t device, plugpu_library library, auto work) {
    const MathLibrary& math = opened(library);
    const OnDeviceBesideCaptures<V> scope(device);
    try {
      work(math);
    } catch (const sdk::Error&) {
      // A library has no code of its own for a device that has faulted. The driver does.
      std::size_t free = 0;
      std::size_t total = 0;
      const auto state = V::calls.memory_info(&free, &total);
      if (status_of(state) == PLUGPU_DEVICE_LOST || V::has_faulted()) {
        check<V>(state);
      }
      succeeded<V>(state);
      throw;
    }
  }

  static inline constinit std::array<sdk::Once<MathLibrary>, std::tuple_size_v<LibrarySpecs>>
      opened_;
  static inline constinit PerDevice<V, Seed> seeds_;
};

}  // namespace plugpu::cuda_hip
