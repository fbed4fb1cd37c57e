#pragma once

#include <algorithm>
#include <vector>

#include "api/entry.hpp"

namespace plugpu::core {

// Writes up to `capacity` handles, and sets `count` to how many `list()` gave.
template <typename Handle, typename List>
void write_handle_list(List list, Handle* handles, std::size_t capacity, std::size_t* count) {
  std::size_t& total = required(count, "count");
  if (handles == nullptr && capacity != 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "the array is null, but `capacity` is {}", capacity);
  }
  const auto records = list();
  for (std::size_t index = 0; index < std::min(capacity, records.size()); ++index) {
    handles[index] = to_handle(*records[index]);
  }
  total = records.size();
}

}  // namespace plugpu::core
