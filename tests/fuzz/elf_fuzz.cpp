#include <elf.h>

#include <cstring>
#include <span>

#include "loader/elf_check.hpp"
#include "property.hpp"

namespace {

using plugpu::test::expect;
using Bytes = std::span<const std::uint8_t>;

bool within(Bytes file, std::uint64_t offset, std::uint64_t size) {
  return offset <= file.size() && size <= file.size() - offset;
}

bool read_bytes(const void* source, std::uint64_t offset, void* destination, std::size_t size) {
  const Bytes file = *static_cast<const Bytes*>(source);
  expect(within(file, offset, size), "the check reads only inside the file");
  std::memcpy(destination, file.data() + offset, size);
  return true;
}

void expect_safe_to_map(Bytes file) {
  Elf64_Ehdr header{};
  read_bytes(&file, 0, &header, sizeof header);
  for (unsigned index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    read_bytes(&file, header.e_phoff + index * sizeof segment, &segment, sizeof segment);
    expect(segment.p_type != PT_LOAD || segment.p_filesz == 0 ||
               within(file, segment.p_offset, segment.p_filesz),
           "a file that passes holds every byte that dlopen maps");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plugpu::core;
  const Bytes file(data, size);
  if (const MaybeProblem found = check_elf({size, read_bytes, &file})) {
    expect(!found->reason.empty() && !found->fix.empty(), "a refusal has a reason and a fix");
    expect(printable(found->reason) == found->reason, "the reason is printable");
  } else {
    expect_safe_to_map(file);
  }
  return 0;
}
