#include "backend/tables.hpp"

#include <initializer_list>

#include "base/text.hpp"

namespace plugpu::core {
namespace {

using sdk::detail::Need;

struct EntryPresence {
  const char* name;
  Need need;
  bool is_set;
};

std::string list_missing(std::initializer_list<EntryPresence> entries) {
  std::string names;
  for (const EntryPresence& entry : entries) {
    if (entry.need == Need::required && !entry.is_set) {
      append_listed(names, entry.name);
    }
  }
  return names;
}

#define PLUGPU_ENTRY_PRESENCE(field, member, need, takes) \
  {#field, Need::need, table.field != nullptr},
#define PLUGPU_IS_COMPLETE(extension, id, ...)            \
  bool is_complete(const plugpu_ext_##extension& table) { \
    return list_missing({__VA_ARGS__}).empty();           \
  }
PLUGPU_DETAIL_EXTENSIONS(PLUGPU_IS_COMPLETE, PLUGPU_ENTRY_PRESENCE)

template <typename Table>
void read_extension(const plugpu_plugin& plugin, const char* id, Table& ours,
                    std::string& incomplete) {
  if (const void* theirs = plugin.extension(plugin.instance, id)) {
    if (const auto copy = copied_table<Table>(theirs); is_complete(copy)) {
      ours = copy;
    } else {
      append_listed(incomplete, id);
    }
  }
}

}  // namespace

std::string missing_entries(const plugpu_plugin& table) {
  std::string names = list_missing({PLUGPU_DETAIL_BASE_ENTRIES(PLUGPU_ENTRY_PRESENCE)});
  if ((table.exchange_device == nullptr) != (table.restore_device == nullptr)) {
    append_listed(names, table.exchange_device == nullptr ? "exchange_device" : "restore_device");
  }
  return names;
}

std::string read_extensions(const plugpu_plugin& table, Extensions& all) {
  all = {};
  std::string incomplete;
  if (table.extension == nullptr) {
    return incomplete;
  }
#define PLUGPU_READ_EXTENSION(extension, id, ...) \
  read_extension(table, id, all.extension, incomplete);
  PLUGPU_DETAIL_EXTENSIONS(PLUGPU_READ_EXTENSION, PLUGPU_DETAIL_IGNORE)
  if (all.host_function.enqueue == nullptr) {
    all.counter = {};  // See <plugpu/abi/ext/counter.h>.
  }
  return incomplete;
}

const ExitHook* read_exit_hook(const plugpu_plugin& table) {
  return table.extension != nullptr
             ? static_cast<const ExitHook*>(table.extension(table.instance, ExitHook::name))
             : nullptr;
}

#undef PLUGPU_ENTRY_PRESENCE
#undef PLUGPU_IS_COMPLETE
#undef PLUGPU_READ_EXTENSION

}  // namespace plugpu::core
