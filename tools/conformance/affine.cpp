#include "conformance/affine.hpp"

#include <plugpu/abi/ext/module.h>

#include "conformance/expect.hpp"
#include "conformance/language.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

constexpr Word affine_offset = 7;
constexpr std::string_view affine_in_cuda = R"((
    unsigned* out, const unsigned* in, unsigned factor, unsigned long long count) {
  const unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
)";
constexpr std::string_view affine_in_opencl = R"((
    __global uint* out, __global const uint* in, uint factor, ulong count) {
  const ulong i = get_global_id(0);
)";
constexpr std::string_view affine_rest = R"(
  if (i < count) {
    out[i] = in[i] * factor + CHECK_OFFSET;
  }
}
)";

std::string affine_source(Language language, std::optional<unsigned> threads) {
  if (language == Language::opencl) {
    const std::string bound =
        threads ? fmt::format("__attribute__((reqd_work_group_size({}, 1, 1)))", *threads) : "";
    return fmt::format("__kernel {} void {}{}{}", bound, affine_name, affine_in_opencl,
                       affine_rest);
  }
  const std::string bound = threads ? fmt::format("__launch_bounds__({})", *threads) : "";
  return fmt::format("extern \"C\" __global__ void {} {}{}{}", bound, affine_name, affine_in_cuda,
                     affine_rest);
}

}  // namespace

Module compile_affine(const Subject& subject, std::optional<unsigned> threads) {
  subject.require(PLUGPU_EXT_MODULE);
  const std::string source = affine_source(language_of(subject.device), threads);
  Module module;
  skip_if_unsupported([&] {
    module =
        Module::compile(subject.device, source, {fmt::format("-DCHECK_OFFSET={}", affine_offset)});
  });
  return module;
}

Words affine_of(Words words, Word factor) {
  for (Word& word : words) {
    word = word * factor + affine_offset;
  }
  return words;
}

}  // namespace plugpu::conformance
