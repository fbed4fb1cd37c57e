#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

#include "backend/records.hpp"
#include "platform/exit_hook.hpp"

// Reading a plugin's tables, which may be shorter or longer than this version's.
namespace plugpu::core {

// A plugin's table or record of any size, as one of this version's. A size that ends inside a
// pointer loses that pointer. Null gives zeros.
template <typename Table>
Table copied_table(const void* theirs) noexcept {
  Table table{};
  if (theirs != nullptr) {
    std::uint32_t size = 0;
    std::memcpy(&size, theirs, sizeof size);
    std::memcpy(&table, theirs, std::min<std::size_t>(size - size % sizeof(void*), sizeof table));
    table.struct_size = sizeof table;
  }
  return table;
}

// Lists the required entries that are null: "start, copy".
std::string missing_entries(const plugpu_plugin& table);

// Copies the extensions that the core knows, and lists those that lack a required entry.
std::string read_extensions(const plugpu_plugin& table, Extensions& all);

// Null if the plugin has none.
const ExitHook* read_exit_hook(const plugpu_plugin& table);

}  // namespace plugpu::core
