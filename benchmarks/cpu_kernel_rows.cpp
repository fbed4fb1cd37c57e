// A program's own kernels on the CPU.

#include <ucontext.h>

#include <optional>

#include "peers/openmp.hpp"
#include "rows.hpp"

namespace plugpu::bench {
namespace {

constexpr unsigned element_count = 1U << 24;

constexpr const char* element_kernels = R"(#include <plugpu/kernel.cuh>
__global__ void one_each(float* y, float a, const float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void grid_stride(float* y, float a, const float* x, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    y[i] += a * x[i];
  }
}
__global__ void barriers(int count) {
  for (int i = 0; i < count; ++i) __syncthreads();
})";

// One text for both languages, after the definitions below.
constexpr const char* block_kernels = R"(
KERNEL void block_sums(GLOBAL float* sums, GLOBAL const float* x) {
  SHARED float part[256];
  part[THREAD_X] = x[BLOCK_X * 256 + THREAD_X];
  BARRIER;
  for (unsigned step = 128; step > 0; step /= 2) {
    if (THREAD_X < step) part[THREAD_X] += part[THREAD_X + step];
    BARRIER;
  }
  if (THREAD_X == 0) sums[BLOCK_X] = part[0];
}
KERNEL void tiled_product(GLOBAL float* c, GLOBAL const float* a, GLOBAL const float* b, int n) {
  SHARED float left[16][16];
  SHARED float right[16][16];
  const int x = THREAD_X, y = THREAD_Y, column = BLOCK_X * 16 + x, row = BLOCK_Y * 16 + y;
  float sum = 0;
  for (int tile = 0; tile < n; tile += 16) {
    left[y][x] = a[row * n + tile + x];
    right[y][x] = b[(tile + y) * n + column];
    BARRIER;
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    BARRIER;
  }
  c[row * n + column] = sum;
})";

constexpr const char* in_cuda = R"(#include <plugpu/kernel.cuh>
#define KERNEL __global__
#define GLOBAL
#define SHARED __shared__
#define BARRIER __syncthreads()
#define THREAD_X threadIdx.x
#define THREAD_Y threadIdx.y
#define BLOCK_X blockIdx.x
#define BLOCK_Y blockIdx.y)";

constexpr const char* in_opencl = R"(
#define KERNEL kernel
#define GLOBAL global
#define SHARED local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD_X get_local_id(0)
#define THREAD_Y get_local_id(1)
#define BLOCK_X get_group_id(0)
#define BLOCK_Y get_group_id(1))";

Buffer<float> ones_on(Device device, std::size_t count) {
  Buffer<float> ones(device, count);
  fill(ones, 1.0F);
  return ones;
}

Samples measure_element_wise(const char* name) {
  const Device device = first_device_of("cpu");
  const Module module = Module::compile(device, element_kernels);
  const auto axpy = module.kernel<void(float*, float, const float*, int)>(name);
  const Buffer<float> x = ones_on(device, element_count);
  Buffer<float> y = ones_on(device, element_count);
  const LaunchShape shape = device.launch_shape(element_count);
  return compare_warm_times(loop_of([&] { axpy.launch(shape, y, 2, x, element_count); },
                                    [device] { device.synchronize(); }),
                            openmp_axpy(y.data(), 2, x.data(), element_count));
}

// Two contexts that only ever switch to each other.
class ContextPair {
 public:
  ContextPair() {
    getcontext(&other_);
    other_.uc_stack = {.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
    makecontext(&other_, reinterpret_cast<void (*)()>(&bounce), 1, this);
  }

  void switch_twice() { swapcontext(&own_, &other_); }

 private:
  static void bounce(ContextPair* pair) {
    for (;;) {
      swapcontext(&pair->other_, &pair->own_);
    }
  }

  std::vector<char> stack_ = std::vector<char>(mib);
  ucontext_t own_{};
  ucontext_t other_{};
};

constexpr unsigned switches_per_call = 1U << 16;

Samples measure_barrier(unsigned threads) {
  const Device device = first_device_of("cpu");
  const Module module = Module::compile(device, element_kernels);
  const auto barriers = module.kernel<void(unsigned)>("barriers");
  ContextPair pair;
  return compare_times(
      loop_of([&] { barriers.launch({.block = {threads}}, switches_per_call / threads); },
              [device] { device.synchronize(); }),
      loop_of([&] {
        for (unsigned done = 0; done < switches_per_call; done += 2) {
          pair.switch_twice();
        }
      }));
}

std::optional<Device> opencl_processor() {
  const Backend opencl = backend("opencl");
  if (opencl.is_available()) {
    for (const Device device : opencl.devices()) {
      if (device.info().kind == PLUGPU_DEVICE_KIND_CPU) {
        return device;
      }
    }
  }
  return std::nullopt;
}

// Each gives a loop of launches on inputs of ones, once it has checked the first result.
class BlockKernels {
 public:
  BlockKernels(Device device, const std::string& language)
      : module_(Module::compile(device, language + block_kernels)),
        ones_(ones_on(device, sum_length)),
        results_(device, std::size_t{side} * side) {}

  Loop sums() {
    return checked(256, [this, kernel = module_.kernel("block_sums")] {
      kernel.launch({{sum_length / 256}, {256}}, results_, ones_);
    });
  }

  Loop product() {
    return checked(side, [this, kernel = module_.kernel("tiled_product")] {
      kernel.launch({{side / 16, side / 16}, {16, 16}}, results_, ones_, ones_, side);
    });
  }

 private:
  static constexpr unsigned sum_length = 1U << 20;
  static constexpr unsigned side = 512;

  template <class Work>
  Loop checked(float expected, Work work) {
    work();
    if (results_.to_vector().front() != expected) {
      throw std::runtime_error("the kernel's result is wrong");
    }
    return loop_of(work, [this] { module_.device().synchronize(); });
  }

  Module module_;
  Buffer<float> ones_;
  Buffer<float> results_;
};

Samples measure_beside_opencl(Loop (BlockKernels::*work)()) {
  BlockKernels ours(first_device_of("cpu"), in_cuda);
  const std::optional<Device> processor = opencl_processor();
  if (!processor) {
    return compare_times((ours.*work)(), [](std::uint64_t /*count*/) -> double {
      throw Unavailable("OpenCL has no CPU device");
    });
  }
  BlockKernels theirs(*processor, in_opencl);
  return compare_times((ours.*work)(), (theirs.*work)());
}

}  // namespace

Rows cpu_kernel_rows() {
  Sizes blocks;
  for (const unsigned threads : {64U, 256U, 1024U}) {
    blocks.push_back(
        {std::to_string(threads) + " threads", [=] { return measure_barrier(threads); }});
  }
  return {
      {"CPU: an element-wise kernel, 2^24 floats", "the loop with OpenMP", milliseconds, 0.67,
       [] { return measure_element_wise("one_each"); }},
      {"CPU: the same as a grid-stride loop", "the loop with OpenMP", milliseconds, no_target,
       [] { return measure_element_wise("grid_stride"); }},
      {"CPU: a barrier, for each thread", "swapcontext",
       Unit{"ns", nanoseconds.scale / switches_per_call}, 15, blocks},
      {"CPU: sums of blocks of 256, 2^20 floats", "PoCL", milliseconds, no_target,
       [] { return measure_beside_opencl(&BlockKernels::sums); }},
      {"CPU: a tiled product, 512 x 512 x 512", "PoCL", milliseconds, no_target,
       [] { return measure_beside_opencl(&BlockKernels::product); }},
  };
}

}  // namespace plugpu::bench
