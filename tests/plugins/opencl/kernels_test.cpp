// A program's own kernels in OpenCL C.

#include <algorithm>
#include <array>
#include <numeric>
#include <thread>
#include <vector>

#include "plugins/opencl/machine.hpp"

namespace plugpu::test {
namespace {

constexpr const char* opencl_kernels = R"(
__kernel void axpy(__global float* y, float a, __global const float* x, ulong count) {
  const ulong i = get_global_id(0);
  if (i < count) {
    y[i] += x != 0 ? a * x[i] : a;
  }
}

__kernel void reverse(__local int* scratch, __global int* values) {
  const uint i = get_local_id(0);
  scratch[i] = values[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[i] = scratch[get_local_size(0) - 1 - i];
}
)";

void check_typed_launch(Device device) {
  Buffer<float> y = Buffer<float>::from(device, {1, 2, 3});
  const Buffer<float> x = Buffer<float>::from(device, {10, 20, 30});

  const Module module = Module::compile(device, opencl_kernels);
  const auto axpy = module.kernel<void(float*, float, const float*, std::uint64_t)>("axpy");
  axpy.launch(device.launch_shape(y.size()), y, 2, x, y.size());

  CHECK(y.to_vector() == std::vector<float>{21, 42, 63});
  axpy.launch(device.launch_shape(y.size()), y, 1, static_cast<float*>(nullptr), y.size());
  CHECK(y.to_vector() == std::vector<float>{22, 43, 64});
}

TEST_CASE("a typed launch takes buffers and null, with SVM where there is any") {
  check_typed_launch(opencl_device());
}

TEST_CASE("a typed launch takes buffers and null, with cl_mem") {
  check_typed_launch(opencl_device("cl_mem"));
}

// Adds 1 to the element at `first`.
void add_one_at(const Kernel& axpy, Buffer<float>& values, std::size_t first) {
  axpy.launch(values.device().launch_shape(1), values.view(first, 1), 1.0F,
              static_cast<float*>(nullptr), std::uint64_t{1});
}

TEST_CASE("with SVM a view may begin anywhere") {
  const Device device = opencl_device();
  if (device.info().kind != PLUGPU_DEVICE_KIND_CPU) {
    skip("only PoCL is known to have SVM");
  }
  const Module module = Module::compile(device, opencl_kernels);
  Buffer<float> values = Buffer<float>::zeroed(device, 3);
  add_one_at(module.kernel("axpy"), values, 1);
  CHECK(values.to_vector() == std::vector<float>{0, 1, 0});
}

TEST_CASE("with cl_mem a view must be aligned, and threads may launch thousands of them") {
  constexpr std::size_t views = 3000;
  constexpr std::size_t thread_count = 3;
  const Device device = opencl_device("cl_mem");
  const Module module = Module::compile(device, opencl_kernels);
  const Kernel axpy = module.kernel("axpy");
  const std::size_t step = device.info().alignment / sizeof(float);
  Buffer<float> values = Buffer<float>::zeroed(device, views * step);

  const Error error = error_of([&] { add_one_at(axpy, values, 1); });
  CHECK(error.status() == Status::invalid_argument);
  CHECK(contains(error.what(), "Pass the buffer and an offset"));

  std::vector<std::jthread> threads;
  for (std::size_t thread = 0; thread < thread_count; ++thread) {
    threads.emplace_back([&, thread] {
      for (std::size_t view = thread; view < views; view += thread_count) {
        add_one_at(axpy, values, view * step);
      }
    });
  }
  threads.clear();
  std::vector<float> expected(values.size());
  for (std::size_t view = 0; view < views; ++view) {
    expected[view * step] = 1;
  }
  CHECK(values.to_vector() == expected);
}

void check_reversal(Device device, const Kernel& reverse) {
  Buffer<int> values = Buffer<int>::from(device, {1, 2, 3, 4});
  reverse.launch({.block = {4}, .shared_memory = 4 * sizeof(int)}, values);
  CHECK(values.to_vector() == std::vector{4, 3, 2, 1});
}

TEST_CASE("a __local parameter gets the launch's shared memory") {
  const Device device = opencl_device();
  const Module module = Module::compile(device, opencl_kernels);
  const Kernel reverse = module.kernel("reverse");
  check_reversal(device, reverse);
  const Module with_headers = Module::compile(
      device, KernelSource{.text = "#include \"all.h\"\n", .headers = {{"all.h", opencl_kernels}}});
  check_reversal(device, with_headers.kernel("reverse"));
  const Buffer<int> value(device, 1);
  const std::uint32_t too_much = reverse.info().max_dynamic_shared_memory + 1;
  CHECK(status_of([&] { reverse.launch({.shared_memory = too_much}, value); }) ==
        Status::invalid_argument);
}

TEST_CASE("arguments that do not fit a kernel are refused, and the device goes on") {
  const Device device = opencl_device();
  const Module module = Module::compile(device, opencl_kernels);
  const Kernel axpy = module.kernel("axpy");
  Buffer<float> values = Buffer<float>::zeroed(device, 1);
  const PinnedBuffer<float> pinned(device, 1);
  const std::uint64_t count = 1;
  const auto refusal = [&](const auto&... arguments) {
    const Error error = error_of([&] { axpy.launch({}, arguments...); });
    return error.status() == Status::invalid_argument ? std::string(error.what()) : "";
  };
  CHECK(contains(refusal(values, 1.0F), "takes 4 arguments"));
  CHECK(contains(refusal(values, 1.0, values, count), "parameter 1 of axpy"));
  CHECK(contains(refusal(values, 1.0F, 1, count), "is a pointer"));
  CHECK(contains(refusal(values, 1.0F, count, count), "not in the device's memory"));
  CHECK(contains(refusal(values, 1.0F, pinned, count), "not in the device's memory"));
  CHECK(contains(error_of([&] { module.kernel("saxpy"); }).what(), "reverse"));
  add_one_at(axpy, values, 0);
  CHECK(values.to_vector() == std::vector{1.0F});
}

std::string binary_of(const Kernel& kernel) {
  auto* program = static_cast<cl_program>(kernel.info().native_module);
  std::string binary(
      opencl::query<std::size_t>(cl.GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES).value(), 0);
  char* bytes = binary.data();
  REQUIRE(cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr) ==
          CL_SUCCESS);
  return binary;
}

TEST_CASE("an argument of the wrong size is refused for a typedef and a struct too") {
  const Device device = opencl_device();
  const Module module = Module::compile(
      device,
      KernelSource{.text = "#include \"real.h\"\n"
                           "struct Row { real values[8]; };\n"
                           "__kernel void scale(__global real* to, real by, struct Row row) {\n"
                           "  *to = by * row.values[7];\n"
                           "}  // No line end follows.",
                   .headers = {{"real.h", "typedef float real;\n"}}});
  const Module loaded = Module::load(device, binary_of(module.kernel("scale")));
  struct Row {
    std::array<float, 8> values;
  };
  const Row row{{0, 0, 0, 0, 0, 0, 0, 21}};
  for (const Kernel& scale : {module.kernel("scale"), loaded.kernel("scale")}) {
    auto value = Buffer<float>::zeroed(device, 1);
    CHECK(status_of([&] { scale.launch({}, value, 2.0, row); }) == Status::invalid_argument);
    CHECK(status_of([&] { scale.launch({}, value, 2.0F, 21.0F); }) == Status::invalid_argument);
    scale.launch({}, value, 2.0F, row);
    CHECK(value.to_vector() == std::vector{42.0F});
  }
  CHECK_FALSE(contains(error_of([&] { loaded.kernel("absent"); }).what(), "gauge"));
}

TEST_CASE("a source gets its headers and macros, and errors name their file and line") {
  const Device device = opencl_device();
  KernelSource source{.text =
                          "#include \"ops/store.h\"\n"
                          "__kernel void store(__global int* to) { STORE(to); }\n",
                      .name = "main.cl",
                      .options = {"-DVALUE=40 + 2"},
                      .headers = {{"ops/store.h", "#define STORE(to) *to = VALUE\n"}}};
  Buffer<int> value(device, 1);
  const Module module = Module::compile(device, source);
  module.kernel("store").launch({}, value);
  CHECK(value.to_vector() == std::vector{42});

  source.text += "oops\n";
  const Error error = error_of([&] { Module::compile(device, source); });
  CHECK(error.status() == Status::compile_failed);
  INFO(error.what());
  // NVIDIA's compiler takes no notice of #line.
  CHECK(
      contains(error.what(), device.info().kind == PLUGPU_DEVICE_KIND_CPU ? "main.cl:3" : "oops"));
}

TEST_CASE("the driver's own binary of a module loads again") {
  const Device device = opencl_device();
  const Module compiled =
      Module::compile(device, "__kernel void seven(__global int* to) { *to = 7; }");
  Buffer<int> value(device, 1);
  const Module loaded = Module::load(device, binary_of(compiled.kernel("seven")));
  loaded.kernel("seven").launch({}, value);
  CHECK(value.to_vector() == std::vector{7});
}

TEST_CASE("a listed kernel that an OpenCL source lacks fails the compilation") {
  const Device device = opencl_device();
  KernelSource source{.text = "__kernel void seven(__global int* to) { *to = 7; }",
                      .kernels = {"seven"}};
  CHECK_NOTHROW(Module::compile(device, source));
  source.kernels.emplace_back("missing");
  const Error error = error_of([&] { Module::compile(device, source); });
  CHECK(error.status() == Status::compile_failed);
  CHECK(contains(error.what(), "missing is among the kernels"));
}

}  // namespace
}  // namespace plugpu::test
