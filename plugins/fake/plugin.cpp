#include <plugpu/testing/fake.h>
#include <plugpu/sdk/plugin.hpp>

#include <map>
#include <string_view>
#include <type_traits>

#include "fake_backend.hpp"
#include "portable.hpp"
#include "watch.hpp"

namespace plugpu::fake {
namespace {

#define PLUGPU_WATCH_ENTRY(field, member, need, takes) \
  Watch<&Table::field, Takes::takes>::install(script, table, #member);
#define PLUGPU_WATCH_EXTENSION(extension, id, ...)                    \
  void watch_entries(Script& script, plugpu_ext_##extension& table) { \
    using Table = plugpu_ext_##extension;                             \
    __VA_ARGS__                                                       \
  }

void watch_entries(Script& script, plugpu_plugin& table) {
  using Table = plugpu_plugin;
  PLUGPU_DETAIL_BASE_ENTRIES(PLUGPU_WATCH_ENTRY)
}

PLUGPU_DETAIL_EXTENSIONS(PLUGPU_WATCH_EXTENSION, PLUGPU_WATCH_ENTRY)

#undef PLUGPU_WATCH_ENTRY
#undef PLUGPU_WATCH_EXTENSION

// Adds the extension by which a test steers the plugin, and watches the standard ones.
class FakePlugin : public FakeBackend {
 public:
  FakePlugin() {
#define PLUGPU_OFFER(extension, id, ...) offer<plugpu_ext_##extension>(id, #extension);
    PLUGPU_DETAIL_EXTENSIONS(PLUGPU_OFFER, PLUGPU_DETAIL_IGNORE)
#undef PLUGPU_OFFER
    sdk::set_entry<FakePlugin, &FakePlugin::fail>(control_.fail);
    sdk::set_entry<FakePlugin, &FakePlugin::lose_device>(control_.lose_device);
    sdk::set_entry<FakePlugin, &FakePlugin::count>(control_.count);
    sdk::set_entry<FakePlugin, &FakePlugin::visit_calls>(control_.visit_calls);
    sdk::set_entry<FakePlugin, &FakePlugin::reset>(control_.reset);
  }

  [[nodiscard]] const void* extension(std::string_view wanted) const noexcept {
    if (wanted == PLUGPU_EXT_FAKE) {
      return &control_;
    }
    const auto found = extensions_.find(wanted);
    return found != extensions_.end() ? found->second : nullptr;
  }

 private:
  // Offers a watched copy of the SDK's table, if there is one and `feature` is not switched off.
  template <typename Table>
  void offer(std::string_view extension_name, std::string_view feature) {
    static constinit Table table{};
    if (const void* standard = sdk::standard_extension<FakePlugin>(extension_name)) {
      table = *static_cast<const Table*>(standard);
      watch_entries(*this, table);
      if constexpr (std::is_same_v<Table, plugpu_ext_interop>) {
        adapt_interop(table);
      }
      if (has(feature)) {
        extensions_.emplace(extension_name, &table);
      }
    }
  }

  void adapt_interop(plugpu_ext_interop& table) const noexcept {
    if (is_portable()) {
      table.dlpack_device_type = portable_dlpack_type;
      return;
    }
    table.expose_stream = nullptr;
    table.release_stream = nullptr;
    table.expose_event = nullptr;
    table.expose_memory = nullptr;
    table.adopt_memory = nullptr;
    table.release_memory = nullptr;
  }

  plugpu_ext_fake control_ = sdk::make_record<plugpu_ext_fake>();
  std::map<std::string_view, const void*> extensions_;
};

plugpu_plugin watched_table(plugpu_plugin table) {
  auto& plugin = *static_cast<FakePlugin*>(static_cast<void*>(table.instance));
  watch_entries(plugin, table);
  if (plugin.is_portable()) {
    table.flags ^= PLUGPU_PLUGIN_ACCELERATOR | PLUGPU_PLUGIN_PORTABLE;
  }
  if (!plugin.has("exchange_device")) {
    table.exchange_device = nullptr;
    table.restore_device = nullptr;
  }
  if (!plugin.has("event_elapsed")) {
    table.event_elapsed = nullptr;
  }
  if (!plugin.has("seed")) {
    table.seed = nullptr;
  }
  return table;
}

}  // namespace
}  // namespace plugpu::fake

plugpu_status plugpu_plugin_entry(const plugpu_host* host, const plugpu_plugin** table,
                                  plugpu_error* error) {
  using namespace plugpu;
  static constinit sdk::Once<plugpu_plugin> watched;
  const plugpu_status status = sdk::export_plugin<fake::FakePlugin>(host, table, error);
  if (status != PLUGPU_OK) {
    return status;
  }
  return sdk::guarded(
      error, [table] { *table = &watched.get([table] { return fake::watched_table(**table); }); });
}
