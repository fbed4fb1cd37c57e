// Kernels and variables by their C++ names, and typed launches.

#include <algorithm>
#include <thread>

#include "modules/compiling_devices.hpp"

namespace plugpu::test {
namespace {

using Axpy = TypedKernel<void(float*, float, const float*, std::size_t)>;

template <class... Arguments>
constexpr bool axpy_takes =
    requires(const Axpy& axpy, Arguments... arguments) { axpy.launch({}, arguments...); };

static_assert(axpy_takes<Buffer<float>&, int, const Buffer<float>&, int>);
static_assert(axpy_takes<BufferView<float>, double, BufferView<const float>, std::size_t>);
static_assert(axpy_takes<float*, float, PinnedBuffer<float>&, unsigned>);
static_assert(!axpy_takes<Buffer<double>&, float, Buffer<float>&, int>);
static_assert(!axpy_takes<const Buffer<float>&, float, Buffer<float>&, int>);
static_assert(!axpy_takes<std::vector<float>&, float, Buffer<float>&, int>);
static_assert(!axpy_takes<Buffer<float>&, float, Buffer<float>&>);

constexpr const char* named_source = R"(
  #include <plugpu/kernel.cuh>
  __device__ int counter = 5;
  namespace ops {
  __constant__ int table[3] = {1, 2, 3};
  template <class T, int N> __global__ void size(int* out) { *out = sizeof(T) * N; }
  template __global__ void size<float, 4>(int*);
  template __global__ void size<uint64_t, 3>(int*);
  }
  template <bool B> __global__ void flag(int* out) { *out = B ? 10 : 20; }
  template <class T> struct Box {};
  template <class T> __global__ void typed(int* out) { *out = 3; }
  template __global__ void typed<const float*>(int*);
  template __global__ void typed<const volatile Box<const int>* const>(int*);
  __global__ void add_const(int* out) {}
  namespace mystd { __global__ void sum(int* out) {} }
  __global__ void twice(int* out) { *out = 1; }
  __global__ void twice(float* out) { *out = 2; }
  __global__ void count(int* out) { *out = ++counter * ops::table[threadIdx.x + 1]; }
  __global__ void __launch_bounds__(64) tiled(int* out) {
    __shared__ int tile[1000];
    tile[threadIdx.x] = out[0];
    __syncthreads();
    *out = tile[out[1]];
  }
  __global__ void axpy(float* y, float a, const float* x, size_t n) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
  })";

void check_names(const Module& module) {
  CHECK(result_of(module.kernel("ops::size<float, 4>")) == 16);
  CHECK(result_of(module.kernel("::ops::size< float,4 >")) == 16);
  CHECK(result_of(module.kernel("ops::size<std::uint64_t, 3>")) == 24);
  CHECK(result_of(module.kernel("ops::size<half, 7>")) == 14);
  CHECK(result_of(module.kernel("flag<true>")) == 10);
  CHECK(result_of(module.kernel("twice(int*)")) == 1);
  CHECK(result_of<float>(module.kernel("twice(float *)")) == 2);
  CHECK(result_of(module.kernel("_Z5twicePi")) == 1);
  for (const char* name : {"typed<const float*>", "typed<float const *>(int* const __restrict__)",
                           "typed<volatile Box<const int32_t> const* const>"}) {
    CHECK(result_of(module.kernel(name)) == 3);
  }

  const auto refusal = [&](const char* name) {
    return words_of(Status::invalid_argument, [&] { module.kernel(name); });
  };
  CHECK(contains(refusal("twice"), "twice(float*)"));
  CHECK(contains(refusal("flag<false>"), "Instantiate"));
  CHECK(contains(refusal("size<float, 4>"), "ops::size<float, 4>"));
  for (const char* name :
       {"counter", "add_", "mysum", "ti led", "typed<float*>", "typed<float* const>",
        "typed<const float* const>", "typed<const volatile Box<int>* const>",
        "typed<const volatile std::Box<const int>* const>", "twice(const int*)", "const count"}) {
    CHECK(contains(refusal(name), "no kernel"));
  }
}

void check_typed_launch(const Module& module) {
  const Device device = module.device();
  Buffer<float> y(device, 2);
  Buffer<float> x(device, 2);
  fill(y, 1.0F);
  fill(x, 3.0F);
  const Axpy axpy = module.kernel<void(float*, float, const float*, std::size_t)>("axpy");
  axpy.launch({.block = {2}}, y, 2, x, 1);
  CHECK(y.to_vector() == std::vector{7.0F, 1.0F});
}

void check_variables(const Module& module) {
  const BufferView<int> table = module.variable<int>("ops::table");
  CHECK(table.to_vector() == std::vector{1, 2, 3});
  fill(table, 7);
  CHECK(result_of(module.kernel("count")) == 42);
  CHECK(module.variable<int>("counter").to_vector() == std::vector{6});
  words_of(Status::invalid_argument, [&] { module.variable<double>("ops::table"); });
  CHECK(contains(words_of(Status::invalid_argument, [&] { module.variable<int>("table"); }),
                 "ops::table"));
}

void check_limits(const Module& module) {
  const Kernel tiled = module.kernel("tiled");
  const KernelInfo info = tiled.info();
  CHECK(info.max_threads_per_block == 64);
  CHECK(info.native != nullptr);
  CHECK(info.static_shared_memory + info.max_dynamic_shared_memory <=
        module.device().info().max_shared_memory_per_block);
  CHECK(tiled.occupancy(64) >= 1);
  CHECK(tiled.occupancy(64, info.max_dynamic_shared_memory) <= tiled.occupancy(64));
  CHECK(tiled.occupancy(65) == 0);
  CHECK(tiled.occupancy(1, info.max_dynamic_shared_memory + 1) == 0);
}

void check_threads_agree(const Module& module) {
  std::array<plugpu_kernel, 4> found{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (plugpu_kernel& handle : found) {
      threads.emplace_back([&] { handle = module.kernel("flag< true >").handle(); });
    }
  }
  CHECK(std::ranges::count(found, found.front()) == std::ssize(found));
}

TEST_CASE("kernels and variables are found by their C++ names, and typed launches convert") {
  for (const Device device : compiling_devices()) {
    INFO(device);
    const Module module = Module::compile(
        device,
        KernelSource{.text = named_source, .kernels = {"ops::size<half, 7>", "flag<true>"}});
    check_threads_agree(module);
    check_names(module);
    check_typed_launch(module);
    check_variables(module);
    check_limits(module);
  }
}

TEST_CASE("a kernel compiles whose symbol does not demangle to C++") {
  const KernelSource source{.text = R"(
    __device__ int one(int x) { return x + 1; }
    __device__ float one(float x) { return x; }
    template <class T> static __device__ __forceinline__ T two(T x) { return x + 2; }
    __device__ __forceinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    template <int (*F)(int), int (*G)(int)> __global__ void pointers(int* out) { *out = F(G(0)); }
    template <int (&F)(int)> static __global__ void reference(int* out) {
      __syncthreads();
      *out = F(3 + threadIdx.x);
    }
    template <int N> struct Sized { using type = int; };
    template <int N> __global__ void shifted(typename Sized<(N >> 1)>::type* out) { *out = N; }
    struct hidden { int value; };
    __global__ void hidden(struct hidden* out) { out->value = fib(out->value + 6); }
    __global__ void renamed(int* out) { *out = 7; }
    #define renamed 0
    #define run 0)",
                            .kernels = {"pointers<one, two<int>>", "reference<one>", "shifted<5>"}};
  for (const Device device : compiling_devices()) {
    INFO(device);
    const Module module = Module::compile(device, source);
    CHECK(result_of(module.kernel("pointers<one, two<int>>")) == 3);
    CHECK(result_of(module.kernel("reference<one>")) == 4);
    CHECK(result_of(module.kernel("shifted<5>")) == 5);
    CHECK(result_of(module.kernel("hidden")) == 8);
    CHECK(result_of(module.kernel("renamed")) == 7);
  }
}

TEST_CASE("each module has its own variables, and queued work outlives it") {
  constexpr const char* source = "#include <plugpu/kernel.cuh>\n__device__ int value = 1;";
  for (const Device device : compiling_devices()) {
    INFO(device);
    Module first = Module::compile(device, source);
    const Module second = Module::compile(device, source);
    Buffer<int> saved(device, 1);
    fill(first.variable<int>("value"), 2);
    copy(saved, first.variable<int>("value"));
    first = Module();
    device.synchronize();
    CHECK(saved.to_vector() == std::vector{2});
    CHECK(second.variable<int>("value").to_vector() == std::vector{1});
  }
}

}  // namespace
}  // namespace plugpu::test
