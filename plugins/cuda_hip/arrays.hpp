#pragma once

#include <plugpu/sdk/once.hpp>
#include <plugpu/sdk/random.hpp>
#include <plugpu/sdk/reduce.hpp>

#include <algorithm>
#include <array>
#include <string>

#include "cuda_hip/devices.hpp"
#include "cuda_hip/kernels/launches.hpp"
#include "cuda_hip/modules.hpp"
#include "cuda_hip/scratch.hpp"

namespace plugpu::cuda_hip {

// Fills, draws and reductions, through the built-in kernels.
template <Adapter V>
class Arrays {
 public:
  static void load_kernels(std::int32_t device, kernels::Set set) { built_in(device, set); }

  static void fill(std::int32_t device, plugpu_native_stream stream, void* memory,
                   std::uint64_t count, const void* pattern, std::uint32_t pattern_size) {
    const OnStream<V> scope(device, stream);
    const auto* bytes = static_cast<const unsigned char*>(pattern);
    // A pattern of equal bytes, such as zero, needs no kernel to be compiled or loaded.
    if (std::equal(bytes + 1, bytes + pattern_size, bytes)) {
      check<V>(
          V::calls.set_bytes(V::address(memory), *bytes, count * pattern_size, Native{stream}));
    } else {
      launch(device, stream, kernels::plan_fill(memory, count, pattern, pattern_size));
    }
  }

  static void random_draw(std::int32_t device, plugpu_native_stream stream, const plugpu_draw& draw,
                          void* memory) {
    if (sdk::value_size(draw) == 0) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "unknown kind of draw " + std::to_string(draw.kind));
    }
    const OnStream<V> scope(device, stream);
    launch(device, stream, kernels::plan_draw(draw, memory));
  }

  static double reduce_sum_squares_f32(std::int32_t device, plugpu_native_stream stream,
                                       const float* a, const float* b, std::uint64_t count) {
    return reduce_sum_squares(device, stream, PLUGPU_TYPE_FLOAT32, a, b, count, 1);
  }

  static double reduce_sum_squares(std::int32_t device, plugpu_native_stream stream,
                                   plugpu_type type, const void* a, const void* b,
                                   std::uint64_t count, double scale) {
    if (sdk::real_size(type) == 0) {
      throw sdk::Error(PLUGPU_UNSUPPORTED,
                       "cannot sum the squares of type " + std::to_string(type));
    }
    const OnStream<V> scope(device, stream);
    const BesideCaptures<V> beside_captures;
    const kernels::Set set = set_of(kernels::sum_kernels.at(static_cast<std::size_t>(type)));
    const std::uint32_t multiprocessors = built_in(device, set).multiprocessors;
    const auto scratch = Scratch<V>::take(device);
    const auto plan = kernels::plan_sum_squares(
        type, {a, b, count, static_cast<double*>(scratch.on_device), scale}, multiprocessors);
    // If either call throws, the scratch is not reused: the kernel may still write to it.
    launch(device, stream, plan);
    check<V>(V::calls.stream_synchronize(Native{stream}));
    const double sum = kernels::finish_sum(plan, scratch.on_host);
    Scratch<V>::give_back(device, scratch);
    return sum;
  }

  // The device must be current.
  template <class Arguments>
  static void launch(std::int32_t device, plugpu_native_stream stream,
                     kernels::Launch<Arguments> plan) {
    void* kernel =
        built_in(device, set_of(plan.kernel)).kernels[static_cast<std::size_t>(plan.kernel)];
    void* parameter = &plan.arguments;
    check<V>(V::calls.launch(Native{kernel}, plan.grid, 1, 1, plan.block, 1, 1, 0, Native{stream},
                             &parameter, nullptr));
  }

 private:
  struct BuiltIn {
    void* module = nullptr;
    std::array<void*, kernels::names.size()> kernels{};
    std::uint32_t multiprocessors = 0;
  };

  // Loading waits for the device, so one first use pays for all, unless that takes a compiler.
  static const BuiltIn& built_in(std::int32_t device, kernels::Set set) {
    if constexpr (!V::built_in_is_source) {
      for (const kernels::Set each : kernels::sets) {
        loaded_set(device, each);
      }
    }
    return loaded_set(device, set);
  }

  static const BuiltIn& loaded_set(std::int32_t device, kernels::Set set) {
    return built_in_[device][static_cast<std::size_t>(set)].get([device, set] {
      try {
        return load(device, set);
      } catch (const sdk::Error& error) {
        throw sdk::Error(error.status(),
                         std::string("cannot load the built-in kernels: ") + error.what(),
                         error.vendor_code());
      }
    });
  }

  static BuiltIn load(std::int32_t device, kernels::Set set) {
    BuiltIn loaded;
    loaded.multiprocessors = attribute<V>(device, V::attributes.multiprocessors);
    loaded.module = Modules<V>::load_built_in(device, set);
    const OnFailure unload(
        [&] { sdk::guarded(nullptr, [&] { Modules<V>::module_unload(device, loaded.module); }); });
    for (std::size_t index = 0; index < kernels::names.size(); ++index) {
      if (set_of(static_cast<kernels::Kernel>(index)) == set) {
        loaded.kernels[index] =
            Modules<V>::module_find_kernel(device, loaded.module, kernels::names[index]);
      }
    }
    return loaded;
  }

  static inline constinit PerDevice<V, std::array<sdk::Once<BuiltIn>, kernels::sets.size()>>
      built_in_;
};

}  // namespace plugpu::cuda_hip
