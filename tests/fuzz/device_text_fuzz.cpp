#include <algorithm>

#include "loader/device_text.hpp"
#include "loader/names.hpp"
#include "property.hpp"

namespace {

using namespace plugpu::core;
using plugpu::test::expect;

bool same_meaning(const DeviceText& one, const DeviceText& other) {
  return one.form == other.form && one.backend == other.backend && one.index == other.index &&
         one.address == other.address;
}

std::string in_upper_case(std::string text) {
  for (char& letter : text) {
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  }
  return text;
}

void expect_round_trip(const DeviceText& parsed, const std::string& text) {
  if (parsed.form == DeviceText::Form::pci_address) {
    const auto [domain, bus, device, function] = parsed.address;
    expect(parse_pci_address(fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device,
                                         function)) == parsed.address,
           "a PCI address reads back");
  } else if (parsed.form == DeviceText::Form::backend || parsed.form == DeviceText::Form::gpu) {
    const std::string index = parsed.index ? fmt::format(":{}", *parsed.index) : "";
    expect(parsed.index.value_or(0) >= 0, "an index is not negative");
    expect(is_backend_name(parsed.backend) == (parsed.form == DeviceText::Form::backend),
           "only a backend's name reads as a backend");
    expect(folded(text) == parsed.backend + index ||
               (parsed.backend == "hip" && folded(text) == "rocm" + index),
           "nothing in the text is dropped");
  }
}

}  // namespace

// The same bytes go through the other readers of outside text.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::string text(bytes);
  const DeviceText parsed = parse_device_text(bytes);
  const std::string shouted = " \t" + in_upper_case(text) + "\n";
  expect(same_meaning(parsed, parse_device_text(shouted)), "case and blanks do not matter");
  expect(uuid_key(bytes) == uuid_key(shouted), "nor do they in a UUID");
  expect_round_trip(parsed, text);

  const auto file = parse_plugin_file_name(bytes);
  expect(!file || file->mistake || (is_backend_name(file->backend) && text.ends_with(".so")),
         "a plugin's file name holds a backend's name");

  const std::string shown = printable(bytes);
  expect(printable(shown) == shown, "printable text stays as it is");
  expect(std::none_of(shown.begin(), shown.end(),
                      [](unsigned char byte) { return byte < ' ' || byte == '\x7f'; }),
         "printable text has no control character");
  return 0;
}
