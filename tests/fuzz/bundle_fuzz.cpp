#include <cstdint>
#include <string>

#include "base/checksum.hpp"
#include "base/failure.hpp"
#include "ops/bundle_format.hpp"
#include "ops/include_lines.hpp"
#include "ops/symbol_names.hpp"
#include "property.hpp"

namespace {

using namespace plugpu::core;
using plugpu::test::expect;

void decode_or_refuse(std::string_view bytes) {
  try {
    const BundleContents contents = decode_bundle(bytes);
    decode_source(contents.source);
    for (const BundleImage& image : contents.images) {
      decode_symbols(image.symbols);
    }
    expect(is_bundle(bytes), "what decodes is recognized");
    expect(encode_bundle(contents) == bytes, "what was read is written the same");
  } catch (const Failure& failure) {
    expect(failure.status() == PLUGPU_BAD_DATA, "a refusal is bad_data");
  }
}

// Random bytes would never get past the size and the checksum.
std::string sealed(std::string_view records) {
  constexpr std::string_view mark = "\x89PLUGPU\n";
  std::string bytes(mark);
  const auto append = [&bytes](std::uint64_t number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  append(1);
  append(mark.size() + 3 * sizeof(std::uint64_t) + records.size());
  bytes += records;
  append(checksum(bytes));
  return bytes;
}

}  // namespace

// The source and the names in a bundle are parsed too.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  decode_or_refuse(bytes);
  decode_or_refuse(sealed(bytes));
  for (const IncludeLine& line : find_include_lines(bytes).lines) {
    expect(line.operand.size() >= 2 && line.name().find('\n') == std::string_view::npos,
           "an included name lies on one line, between its marks");
  }
  comparable_name(bytes);
  return 0;
}
