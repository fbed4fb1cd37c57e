// Included files, supplied headers, the cache, and sources as editors save them.

#include <filesystem>

#include "modules/compiling_devices.hpp"

namespace plugpu::test {
namespace {

std::string add_file(const std::string& name, const std::string& text) {
  const std::filesystem::path path = scratch_folder() + '/' + name;
  std::filesystem::create_directories(path.parent_path());
  write_file(path, text);
  return path;
}

std::size_t cache_entries() {
  std::error_code absent;
  const std::filesystem::directory_iterator entries(scratch_folder() + "/kept", absent);
  return std::distance(begin(entries), end(entries));
}

int value_of(Device device, KernelSource source) {
  source.text += "\n#include <plugpu/kernel.cuh>\n__global__ void k(int* out) { *out = VALUE; }";
  const Module module = Module::compile(device, source);
  return result_of(module.kernel("k"));
}

TEST_CASE("the cache follows an included file, whatever way it was saved") {
  set_env("PLUGPU_CACHE_DIR", scratch_folder() + "/kept");
  for (const Device device : compiling_devices()) {
    INFO(device);
    const KernelSource source{.text = "#include \"ops/outer.cuh\"\n#include <given/a.cuh>",
                              .name = scratch_folder() + "/main.cu",
                              .options = {"-I", scratch_folder() + "/far", "--use_fast_math"},
                              .headers = {{"given/a.cuh", "#include \"b.cuh\""},
                                          {"given/b.cuh", "#define VALUE (INNER + 100)"}}};
    add_file("ops/outer.cuh", "#include <inner.cuh>\n#include \"../far/inner.cuh\"\n");
    add_file("far/inner.cuh", "#pragma once\nconstexpr int INNER = \\\n1; // é\n");
    CHECK(value_of(device, source) == 101);

    const std::size_t entries = cache_entries();
    add_file("far/inner.cuh",
             "\xEF\xBB\xBF#pragma once\r\nconstexpr int INNER = \\\r\n1; // é\r\n");
    CHECK(value_of(device, source) == 101);
    CHECK(cache_entries() == entries);

    add_file("far/inner.cuh", "#pragma once\nconstexpr int INNER = 2;\n");
    CHECK(value_of(device, source) == 102);
    CHECK(cache_entries() == entries + 1);
  }
}

TEST_CASE("a file that the compiler finds through the environment is never stale") {
  const Device cpu = Device::parse("cpu:0");
  set_env("CPATH", "/nowhere:" + scratch_folder() + "/on the path");
  for (const int value : {1, 2}) {
    add_file("on the path/value.cuh", "#define VALUE " + std::to_string(value));
    CHECK(value_of(cpu, {.text = "#include <a.cuh>",
                         .headers = {{"a.cuh", "#include <value.cuh>"}}}) == value);
  }
}

TEST_CASE("nor is a bundle's source stale, where it includes a file of the environment") {
  const KernelSource source{.text = R"(
    #include <plugpu/kernel.cuh>
    #include <late.cuh>
    __global__ void k(int* out) { *out = VALUE; })"};
  const Bundle bundle = Bundle::build(source, {"source"});
  set_env("CPATH", scratch_folder() + "/on the path");
  for (const int value : {1, 2}) {
    add_file("on the path/late.cuh", "#define VALUE " + std::to_string(value));
    const Module module = Module::load(Device::parse("cpu:0"), bundle.bytes);
    CHECK(result_of(module.kernel("k")) == value);
  }
}

TEST_CASE("files that the environment or an option leads to are listed, and never left out") {
  const std::string first = add_file("options/first.cuh", "#include <system.cuh>");
  const std::string outer = add_file("path/plugpu/outer.cuh", "#include <inner.cuh>");
  const std::string system = add_file("system/system.cuh", "");
  const std::string inner = add_file("given/inner.cuh", "");
  set_env("CPATH", "/nowhere:" + scratch_folder() + "/path");
  KernelSource source{.text = "#include <plugpu/outer.cuh>",
                      .options = {"-I" + scratch_folder() + "/given"}};
  CHECK(contains(words_of(Status::invalid_argument, [&] { Bundle::build(source, {"source"}); }),
                 "plugpu/outer.cuh is found through CPATH"));
  source.options.insert(source.options.end(),
                        {"--pre-include=" + first, "-isystem", scratch_folder() + "/system"});
  CHECK(Bundle::build(source, {Device::parse("cpu:0").info().target}).files ==
        std::vector{first, outer, system, inner});
}

TEST_CASE("a source that asks whether a file exists is not served from the cache") {
  for (const Device device : compiling_devices()) {
    INFO(device);
    const std::string name = device.backend().name() + std::string(".cuh");
    const KernelSource source{
        .text = "#if __has_include(\"" + name + "\")\n#error it is there\n#endif\n#define VALUE 1",
        .name = scratch_folder() + "/main.cu"};
    CHECK(value_of(device, source) == 1);
    add_file(name, "");
    CHECK(contains(words_of(Status::compile_failed, [&] { value_of(device, source); }),
                   "it is there"));
  }
}

TEST_CASE("alignas may follow a memory space, with a number or a type") {
  const KernelSource source{.text = R"(
    #include <plugpu/kernel.cuh>
    __constant__ alignas(64) char table[3];
    template <class T> struct alignas(sizeof(T) > 2 ? 32 : 2) Wide { T value; };
    template <class T, int N> struct Padded { char a; alignas(T) char b; alignas(N) char c; };
    static_assert(alignof(Wide<int>) == 32 && alignof(Wide<char>) == 2, "");
    static_assert(sizeof(Padded<float4, 1>) == 32 && sizeof(Padded<char, 64>) == 128, "");
    __global__ void k(int* out) {
      __shared__ alignas(128) char tile[3];
      __shared__ alignas(float4) char rest[3];
      *out = 1 + size_t(tile) % 128 + size_t(table) % 64 + size_t(rest) % 16;
    })"};
  for (const Device device : compiling_devices()) {
    INFO(device);
    const Module module = Module::compile(device, source);
    CHECK(result_of(module.kernel("k")) == 1);
  }
  try {
    Bundle::build(source, {"gfx90a"});
  } catch (const Error& error) {
    INFO(error.what());
    CHECK(error.status() != Status::compile_failed);  // hiprtc need not be installed.
  }
}

TEST_CASE("a macro of the options may have a name that the headers use for something else") {
  const KernelSource source{.text = R"(
    constexpr T before = N;
    #undef TILE
    #define TILE 2
    #include <plugpu/kernel.cuh>
    #if defined(x) || TILE != 2 || __LINE__ != 6
    #error
    #endif
    __global__ void k(int* out) {
      assert(false);
      *out = value(before) * sizeof(T) + block_size;
    })",
                            .options = {"-DT=double", "-D", "N=5", "-Dvalue(a)=(a + a)",
                                        "-Dblock_size", "-Dx", "-Ux", "-DTILE=1", "-DNDEBUG"}};
  for (const Device device : compiling_devices()) {
    INFO(device);
    const Module module = Module::compile(device, source);
    CHECK(result_of(module.kernel("k")) == 81);
  }
  for (const char* target : {"sm_80", "gfx90a"}) {
    const Error error = error_of([&] { Bundle::build(source, {target}); });
    INFO(error.what());
    CHECK(error.status() != Status::compile_failed);  // Its compiler need not be installed.
  }
}

TEST_CASE("what a source does to a macro of the options outlasts the prelude") {
  add_file("late/config.cuh", "#undef VALUE\n#define VALUE 4\n");
  const std::vector<KernelSource> sources{
      {.text = "#ifndef VALUE\n#define VALUE 4\n#endif", .options = {"-UVALUE"}},
      {.text = "#if __has_include(<config.cuh>)\n#include <config.cuh>\n#endif",
       .options = {"-DVALUE=5", "-I" + scratch_folder() + "/late"}},
      {.text = "// <plugpu/kernel.cuh>\n#if 0\n#include <a.cuh>\n#endif\n"
               "#undef VALUE\n#define VALUE 4\n#include <a.cuh>",
       .options = {"-DVALUE=5"},
       .headers = {{"a.cuh", "#include <plugpu/kernel.cuh>"}}},
      {.text = "#include <plugpu/kernel.cuh>\n#include <a.cuh>",
       .options = {"-DT=int", "-Ddetail=4"},
       .headers = {{"a.cuh", "constexpr T VALUE = detail;\n#undef T"}}},
  };
  for (const Device device : compiling_devices()) {
    for (const KernelSource& source : sources) {
      INFO(device << ": " << source.text);
      CHECK(value_of(device, source) == 4);
    }
  }
}

TEST_CASE("every compiler's messages give the program's own files and lines") {
  const std::string header = add_file("my kernels/wrong.cuh", "\xEF\xBB\xBF\r\n\r\nint a = x;\r\n");
  const KernelSource source{.text = "\xEF\xBB\xBF#include \"wrong.cuh\"\r\nint b = y;\r\n",
                            .name = scratch_folder() + "/my kernels/main.cu",
                            .options = {"-DT=float"}};
  for (const char* target : {"cpu", "sm_80", "gfx90a"}) {
    const Error error = error_of([&] { Bundle::build(source, {target}); });
    INFO(error.what());
    const auto names = [&](const std::string& file, const std::string& line) {
      return contains(error.what(), file + ':' + line + ':') ||
             contains(error.what(), file + '(' + line + ')');
    };
    const bool is_installed =
        error.status() != Status::unsupported && error.status() != Status::invalid_argument;
    if (is_installed || target == std::string_view("cpu")) {
      CHECK(names(header, "3"));
      CHECK(names(source.name, "2"));
    }
  }
}

TEST_CASE("a byte-order mark in a file that NVRTC reads itself is harmless, or is named") {
  const std::string header = add_file("marked.cuh", "\xEF\xBB\xBF__global__ void k() {}\n");
  const Error error = error_of([&] {
    Bundle::build({.text = "#define HEADER \"" + header + "\"\n#include HEADER\n"}, {"sm_80"});
  });
  if (error.status() == Status::unsupported || error.status() == Status::invalid_argument) {
    skip("NVRTC is not installed");
  }
  INFO(error.what());
  CHECK((error.status() == Status::ok || contains(error.what(), "byte-order mark")));
}

TEST_CASE("only real #include lines name files, and each file is listed once") {
  const std::string first = add_file("a.cuh", "#include \"b.cuh\"\n");
  const std::string second = add_file("b.cuh", "#include \"./a.cuh\"\n");
  add_file("not.cuh", "");
  const Bundle bundle = Bundle::build({.text = R"text(
      // #include "not.cuh"
      /* #include "not.cuh"
      #include "not.cuh" */
      const char* raw = R"(
      #include "not.cuh"
      )"; int big = 1'000; char quote = '"';
      #if 0
      it's #include "not.cuh"
      #endif
      /* first */ # /* second */ include"a.cuh"
      #include <absent.h>)text",
                                       .name = scratch_folder() + "/main.cu"},
                                      {"source"});
  CHECK(bundle.files == std::vector{first, second});
}

TEST_CASE("a source that cannot be used is refused with the cause") {
  const auto refusal = [](Status status, KernelSource source) {
    source.name = scratch_folder() + "/main.cu";
    return words_of(status, [&] { Bundle::build(source, {"source"}); });
  };
  const std::string wide("\xFF\xFEi\0n\0t\0", 8);
  add_file("wide.cuh", wide);
  CHECK(contains(refusal(Status::compile_failed, {.text = wide}), "UTF-16"));
  CHECK(contains(refusal(Status::compile_failed, {.text = "#include \"wide.cuh\""}),
                 "wide.cuh is UTF-16"));
  CHECK(contains(refusal(Status::invalid_argument, {.text = "#include NAME"}), "of a macro"));
  CHECK(contains(refusal(Status::invalid_argument, {.options = {"-arch=sm_80"}}), "as a target"));
  CHECK(contains(refusal(Status::invalid_argument, {.kernels = {""}}), "empty name"));
  for (const char* name : {"../up.cuh", "/root.cuh", "", "folder/", "plugpu/kernel.cuh"}) {
    CHECK(contains(refusal(Status::invalid_argument, {.headers = {{name, ""}}}), "header"));
  }
}

TEST_CASE("each toolkit's own headers are found unaided") {
  std::size_t compiled = 0;
  for (const auto& [target, header] :
       {std::pair{"sm_80", "cuda_fp16.h"}, std::pair{"gfx90a", "hip/hip_fp16.h"}}) {
    const Error error = error_of([text = std::string("#include <") + header, name = target] {
      Bundle::build({text + ">\n__global__ void k(__half* x) { *x = __float2half(1); }"}, {name});
    });
    INFO(error.what());
    CHECK(error.status() != Status::compile_failed);
    compiled += error.status() == Status::ok ? 1 : 0;
  }
  if (compiled == 0) {
    skip("neither NVRTC nor hiprtc is installed");
  }
}

}  // namespace
}  // namespace plugpu::test
