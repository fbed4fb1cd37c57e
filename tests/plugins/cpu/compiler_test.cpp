// What the CPU compiles, and the images that it makes and loads.

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

#include "plugins/cpu/cpu_module.hpp"
#include "support/child.hpp"

namespace plugpu::test {
namespace {

constexpr const char* kernels_of_every_kind = R"(
struct alignas(64) Wide { int values[20]; };
enum class Op { add, subtract };
template <bool, class T> struct EnableIf { using type = T; };
template <class T, int N> struct Pack { T values[N]; };
template <class T> __device__ T max(T a, T b) { return a < b ? b : a; }

static __global__ void internal(int* out) { *out = 1; }
namespace { __global__ void unnamed(int* out) { *out = 2; } }
namespace a { inline namespace b { __global__ void __launch_bounds__(8) nested(int* out) { *out = 3; } } }
extern "C" __global__ void f(int* out) { *out = 4; }
namespace outer { namespace inner { extern "C" __global__ void c_name(int* out) { *out = 5; } } }
extern "C" { __global__ void max(int* out) { *out = 6; } }
template <class T, Op O, char C, unsigned long N>
__global__ typename EnableIf<(N > 2), void>::type conditional(T* out) { *out = N; }
template __global__ void conditional<int, Op::subtract, 'x', 7>(int*);
template <int... Values> static __global__ void listed(int* out) { *out = (Values + ...); }
__global__ void overloaded(int* out) { *out = 9; }
__global__ void overloaded(int* out, int value) { *out = value; }
template <int N> __launch_bounds__(N * 64, 2) __global__ void
mixed(char c, Wide wide, Pack<short, N * 2> pack, double d, int* out) {
  *out = c + wide.values[19] + pack.values[5] + int(d);
}
)";

constexpr const char* module_variables = R"(
__device__ int total = 5;
__constant__ int weights[2];
namespace ns { static __device__ int hidden = 1; extern "C" { __device__ int c_name = 2; } }
__device__ const int fixed[2] = {3, 4};
__global__ void add(int index) { total += weights[index] + ns::hidden + ns::c_name + fixed[index]; }
)";

std::size_t open_descriptors() {
  const std::filesystem::directory_iterator listing("/proc/self/fd");
  return static_cast<std::size_t>(std::distance(begin(listing), end(listing)));
}

// A bundle has a checksum of its own, so the plugin's checks need the image alone.
std::string image_in(const Bundle& bundle) {
  const std::string bytes(reinterpret_cast<const char*>(bundle.bytes.data()), bundle.bytes.size());
  const std::size_t start = bytes.find("\177ELF");
  return bytes.substr(start, bytes.find("plugpuCP", start) + 16 - start);
}

void check_kernels_of_every_kind() {
  const Module module = Module::compile(
      the_cpu(),
      KernelSource{.text = kernels_of_every_kind, .kernels = {"listed<3, 5>", "mixed<3>"}});
  Buffer<int> out = cpu_ints(1);
  int expected = 0;
  for (const char* name :
       {"internal", "unnamed", "a::b::nested", "f", "c_name", "max",
        "conditional<int, (Op)1, (char)120, 7>", "listed<3, 5>", "overloaded(int*)"}) {
    CAPTURE(name);
    module.kernel(name).launch({}, out);
    CHECK(out.to_vector().front() == ++expected);
  }
  struct alignas(64) {
    std::array<int, 20> values{};
  } wide;
  wide.values.back() = 20;
  module.kernel("mixed<3>")
      .launch({}, char{1}, wide, std::array<short, 6>{0, 0, 0, 0, 0, 300}, 4000.5, out);
  CHECK(out.to_vector().front() == 4321);
  CHECK(module.kernel("mixed<3>").info().max_threads_per_block == 256);
  CHECK(module.kernel("a::b::nested").info().max_threads_per_block == 32);
  CHECK(module.kernel("f").info().max_threads_per_block == 1024);
  CHECK(status_of([&] { module.kernel("f").launch({}, out, 1); }) == Status::invalid_argument);
  CHECK(status_of([&] { return module.kernel("max<int>"); }) == Status::invalid_argument);
}

void use_script_as_compiler(const std::string& script) {
  const std::string compiler = scratch_folder() + "/script-c++";
  std::ofstream(compiler) << "#!/bin/sh\n" << script;
  std::filesystem::permissions(compiler, std::filesystem::perms::owner_all);
  set_setting("cpu_compiler", compiler);
}

Bundle build_trifle() {
  return Bundle::build({.text = "int a;"}, {"cpu"});
}

}  // namespace

TEST_CASE("the CPU finds kernels of every kind, and passes each its own parameters") {
  check_kernels_of_every_kind();
}

TEST_CASE("clang++ compiles for the CPU too") {
  set_setting("cpu_compiler", built("CLANG"));
  check_kernels_of_every_kind();
}

TEST_CASE("a compiler for another architecture is refused") {
  // Its arguments begin with -o FILE, and byte 18 of that names the architecture.
  use_script_as_compiler("c++ \"$@\" && printf + | dd of=$2 bs=1 seek=18 conv=notrunc");
  const Error error = error_of(build_trifle);
  CHECK(error.status() == Status::compile_failed);
  CHECK(contains(error.what(), "does not give code for " + the_cpu().architecture()));
}

TEST_CASE("each load of a CPU image has its own variables, and needs no compiler or descriptor") {
  const Bundle bundle = Bundle::build({.text = module_variables}, {"cpu"});
  set_env("PATH", scratch_folder());
  const std::size_t descriptors = open_descriptors();
  std::vector<Module> modules;
  for (int index = 0; index < 100; ++index) {
    const Module& module = modules.emplace_back(Module::load(the_cpu(), bundle.bytes));
    copy(module.variable<int>("weights"), std::vector{0, 1000 * index});
    fill(module.variable<int>("ns::hidden"), 10);
    fill(module.variable<int>("c_name"), 100);
    module.kernel("add").launch({}, 1);
  }
  CHECK(open_descriptors() == descriptors);
  for (int index = 0; index < 100; ++index) {
    CHECK(modules[index].variable<int>("total").to_vector() == std::vector{1000 * index + 119});
  }
  CHECK(modules.front().variable<int>("fixed").to_vector() == std::vector{3, 4});
  CHECK_NOTHROW(fill(modules.front().variable<int>("fixed"), 0));

  const Error error = error_of([] { return cpu_module("__global__ void k() {}"); });
  CHECK(error.status() == Status::unsupported);
  CHECK(contains(error.what(), "apt install g++"));
  set_setting("cpu_compiler", "absent++");
  CHECK(contains(error_of([] { return cpu_module(""); }).what(), "\"absent++\""));
}

TEST_CASE("the CPU refuses an image that is damaged, cut short, newer or for another target") {
  const std::string own = the_cpu().info().target;
  const auto image_for = [](const std::string& target) {
    return image_in(Bundle::build({.text = "__global__ void k() {}"}, {target}));
  };
  const auto refusal_of = [](const std::string& bytes) {
    const Error error = error_of([&] { return Module::load(the_cpu(), bytes); });
    return error.status() == Status::bad_data ? std::string(error.what()) : "";
  };
  const std::string image = image_for(own);
  CHECK_NOTHROW(Module::load(the_cpu(), image));
  for (std::size_t at = 1; at < image.size(); at += at + 100 < image.size() ? 97 : 1) {
    std::string damaged = image;
    damaged[at] ^= 4;
    REQUIRE(!refusal_of(damaged).empty());
    REQUIRE(contains(refusal_of(image.substr(0, at)), "cut short"));
  }
  CHECK(contains(refusal_of(".version 8.0\n.target sm_90\n"), "not an image for the CPU"));
  CHECK(contains(refusal_of(image_for(own.substr(0, own.size() - 2) + "64")),
                 "PLUGPU_CPU_WARP_SIZE"));
  const Error newer = error_of([] { return cpu_module("#define PLUGPU_CPU_IMAGE_VERSION 2"); });
  CHECK(contains(newer.what(), "needs a newer plugpu"));
  CHECK(contains(error_of([&] { return image_for("cpu-vax-warp32"); }).what(), own));
}

TEST_CASE("a terminal's Ctrl-C does not reach the CPU's compiler") {
  // The program leads its group, so this is what a terminal would do.
  use_script_as_compiler("kill -s INT -- -$PPID && echo carried on; exit 1");
  CHECK(contains(in_child([] {
                   setpgid(0, 0);
                   std::signal(SIGINT, [](int /*signal*/) {});
                   return std::string(error_of(build_trifle).what());
                 }),
                 "carried on"));
}

TEST_CASE("a program that ends during a compilation leaves no process and no file behind") {
  const std::string folder = scratch_folder() + "/with space";
  const std::string mark = scratch_folder() + "/compiling";
  std::filesystem::create_directory(folder);
  use_script_as_compiler("sleep 100 & touch '" + mark + "'; wait");
  set_env("TMPDIR", folder);
  skip_if_a_busy_fork_may_hang();
  for (const bool is_killed : {false, true}) {
    CAPTURE(is_killed);
    std::filesystem::remove(mark);
    std::array<int, 2> inherited{};  // By every process that the program starts.
    REQUIRE(pipe(inherited.data()) == 0);
    CHECK(exit_code_of([&]() -> int {
            std::thread(build_trifle).detach();
            const bool has_begun = eventually([&] { return std::filesystem::exists(mark); });
            std::exit(is_killed ? raise(SIGKILL) : static_cast<int>(!has_begun));
          }) == (is_killed ? -SIGKILL : 0));
    close(inherited.back());
    pollfd all_ended{.fd = inherited.front(), .events = POLLIN, .revents = 0};
    CHECK(eventually([&] { return poll(&all_ended, 1, 0) == 1; }));
    close(inherited.front());
    CHECK(std::filesystem::is_empty(folder));
  }
}

TEST_CASE("the CPU's compiler names the user's file and line, and leaves no file behind") {
  const std::string folder = scratch_folder() + "/with space";
  std::filesystem::create_directory(folder);
  set_env("TMPDIR", folder);
  std::signal(SIGCHLD, SIG_IGN);  // So the compiler's exit status is lost.
  const auto failure_of = [](const KernelSource& source) {
    const Error error = error_of([&] { return Module::compile(the_cpu(), source); });
    CHECK(error.status() == Status::compile_failed);
    return std::string(error.what());
  };
  const std::string words = failure_of({.text = "#include \"ops/a.cuh\"\n\nint b = absent;",
                                        .name = "mine.cu",
                                        .headers = {{"ops/a.cuh", "\nint a = absent_too;"}}});
  CHECK(contains(words, "mine.cu:3:"));
  CHECK(contains(words, "ops/a.cuh:2:"));
  CHECK(!contains(words, folder));
  CHECK(contains(failure_of({.text = "__device__ void helper() {}", .kernels = {"helper"}}),
                 "no such __global__ function"));
  CHECK(contains(failure_of({.text = "void elsewhere(); __global__ void k() { elsewhere(); }"}),
                 "elsewhere"));
  CHECK(contains(failure_of({.text = "int a;", .options = {"--fmad=maybe"}}), "true or false"));
  CHECK(std::filesystem::is_empty(folder));

  set_env("TMPDIR", folder + "/absent");
  CHECK(contains(error_of([] { return cpu_module("int a;"); }).what(), "set TMPDIR"));
}

TEST_CASE("the CPU refuses more static shared memory than a block has") {
  const Error error = error_of([] {
    cpu_module(R"(
      __shared__ char all[256 * 1024];
      __device__ char more(int at) { __shared__ char one[1]; return one[at]; }
      __global__ void fits(int* out) { *out = all[*out]; }
      __global__ void too_large(int* out) { *out = all[*out] + more(*out); })");
  });
  CHECK(error.status() == Status::compile_failed);
  CHECK(contains(error.what(), "not the 262145 of too_large"));
}

TEST_CASE("the CPU takes NVRTC's options, and its built-in names without the prelude") {
  const Module module =
      cpu_module(R"(
static_assert(__cplusplus == 201103L, "");
__global__ void k(float* out, float a, float b) {
  out[0] = a * a + b;
  out[1] = sqrtf(SQUARE);
  out[2] = isinf(1 / (b - b));
  printf("from thread %d\n", threadIdx.x);
})",
                 {"-DSQUARE=9", "--std", "c++11", "--use_fast_math", "--fmad=false", "-lineinfo",
                  "--maxrregcount=32", "-default-device"});
  const std::string printed = scratch_folder() + "/printed";
  CHECK(in_child([&] {
          if (std::freopen(printed.c_str(), "w", stdout) == nullptr) {
            return "no file";
          }
          Buffer<float> out(the_cpu(), 3);
          module.kernel("k").launch(one_block(2), out, 1 + 0x1p-12F, -(1 + 0x1p-11F));
          const bool is_right = out.to_vector() == std::vector<float>{0, 3, 1};
          std::fflush(stdout);
          return is_right ? "right" : "wrong";
        }) == "right");
  std::string text;
  std::getline(std::ifstream(printed), text, '\0');
  CHECK(text == "from thread 0\nfrom thread 1\n");
}

}  // namespace plugpu::test
