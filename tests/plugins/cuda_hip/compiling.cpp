#include "plugins/cuda_hip/compiling.hpp"

#include <plugpu/sdk/host.hpp>

#include <algorithm>

#include "cuda_hip/image_symbols.hpp"
#include "plugins/cuda_hip/whole_image.hpp"

namespace plugpu::test {
namespace {

int cache_hits = 0;

constexpr plugpu_host test_host = [] {
  auto host = sdk::make_record<plugpu_host>();
  host.log = [](plugpu_log_level /*level*/, const char* message) {
    cache_hits += contains(message, "came from the kernel cache") ? 1 : 0;
  };
  host.setting = [](const char* /*name*/) -> const char* { return nullptr; };
  return host;
}();

}  // namespace

void serve_as_host() {
  sdk::set_host(test_host);
}

Compiled compile_with(const cuda_hip::Compiler& compiler, const std::string& target,
                      const std::string& source, const std::vector<const char*>& options) {
  Compiled result;
  auto job = sdk::make_record<plugpu_compile_arguments>();
  job.option_count = static_cast<std::uint32_t>(options.size());
  job.options = options.data();
  job.source = source.c_str();
  job.name = "test.cu";
  job.log = [](void* log, const char* text) { *static_cast<std::string*>(log) = text; };
  job.user = &result.log;
  result.status =
      static_cast<plugpu_status>(status_of([&] { result.code = compiler.compile(job, target); }));
  return result;
}

void check_caches_built_in_code(const cuda_hip::Compiler& compiler, const std::string& target,
                                const std::string& other_target) {
  const std::string source = std::string("#define FACTOR 2\n") + portable_source;
  const std::string first = compiler.compile_built_in(source.c_str(), target);
  check_only_whole_passes(first);
  CHECK(cache_hits == 0);
  CHECK((compiler.compile_built_in(source.c_str(), target) == first));
  CHECK(cache_hits == 1);
  CHECK((compiler.compile_built_in(source.c_str(), other_target) != first));
  CHECK(cache_hits == 1);
}

void check_lists_symbols(const cuda_hip::Compiler& compiler, const std::string& target) {
  const Compiled compiled = compile_with(compiler, target, R"(
    __device__ int counter;
    namespace n { __constant__ float table[4] = {1, 2, 3, 4}; }
    __device__ __attribute__((noinline)) int next() { return counter++; }
    template <class T> __global__ void k(T* x) { *x = next() + n::table[threadIdx.x]; }
    template __global__ void k<float>(float*);
    extern "C" __global__ void plain() {})");
  INFO(compiled.log);
  auto symbols = cuda_hip::read_symbols(compiled.code).value_or(cuda_hip::ImageSymbols{});
  std::ranges::sort(symbols.kernels);
  std::ranges::sort(symbols.variables);
  CHECK(symbols.kernels == std::vector<std::string>{"_Z1kIfEvPT_", "plain"});
  CHECK(symbols.variables == std::vector<std::string>{"_ZN1n5tableE", "counter"});
}

void check_reports_errors(const cuda_hip::Compiler& compiler, const std::string& target) {
  const Compiled broken = compile_with(compiler, target, portable_source);
  CHECK(broken.status == PLUGPU_COMPILE_FAILED);
  CHECK(contains(broken.log, "FACTOR"));
}

}  // namespace plugpu::test
