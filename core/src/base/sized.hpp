#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/failure.hpp"

// See Note [Sized records] in abi/types.h.
namespace plugpu::core {

template <typename Record>
constexpr Record empty_record() noexcept {
  Record record{};
  record.struct_size = sizeof(Record);
  return record;
}

// A record of this version's size from one of any size.
template <typename Record>
Record widened(const Record& theirs) noexcept {
  Record record{};
  if (theirs.struct_size >= sizeof(Record)) [[likely]] {
    std::memcpy(&record, &theirs, sizeof(Record));
  } else {
    std::memcpy(&record, &theirs, theirs.struct_size);
  }
  record.struct_size = sizeof(Record);
  return record;
}

template <typename Record>
void check_record(const Record* record, const char* name) {
  if (record == nullptr || record->struct_size <= sizeof(record->struct_size)) [[unlikely]] {
    fail(PLUGPU_INVALID_ARGUMENT, "`{}` is null, or its struct_size was not set", name);
  }
}

// Takes a record from the host.
template <typename Record>
Record read_record(const Record* record, const char* name) {
  check_record(record, name);
  return widened(*record);
}

// Fills as much of the host's record as both sides know.
template <typename Record>
void write_record(Record* record, const Record& ours, const char* name) {
  check_record(record, name);
  const std::uint32_t size = record->struct_size;
  std::memcpy(record, &ours, std::min<std::size_t>(size, sizeof(Record)));
  record->struct_size = size;
}

}  // namespace plugpu::core
