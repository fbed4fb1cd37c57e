#include <plugpu/testing/fake.h>
#include <plugpu/sdk/plugin.hpp>

#include <map>
#include <string_view>

#include "fake_backend.hpp"
#include "watch.hpp"

namespace plugpu::fake {
namespace {

using enum Takes;

template <auto Field, Takes Leading, IfLost Conduct = IfLost::refuses, typename Table>
void watch(Script& script, Table& table, const char* name) {
  script.add_entry(name);
  Watch<Field, Leading, Conduct>::install(table, name);
}

void watch_base(Script& script, plugpu_plugin& table) {
  using Base = plugpu_plugin;
  using enum IfLost;
  watch<&Base::start, other>(script, table, "start");
  watch<&Base::backend_info, other>(script, table, "backend_info");
  watch<&Base::device_info, device, works>(script, table, "device_info");
  watch<&Base::memory_info, device>(script, table, "memory_info");
  watch<&Base::get_device, other>(script, table, "get_device");
  watch<&Base::set_device, device, works>(script, table, "set_device");
  watch<&Base::exchange_device, device, works>(script, table, "exchange_device");
  watch<&Base::restore_device, other>(script, table, "restore_device");
  watch<&Base::device_synchronize, device, works_then_fails>(script, table, "device_synchronize");
  watch<&Base::stream_create, device>(script, table, "stream_create");
  watch<&Base::stream_destroy, device_stream, works>(script, table, "stream_destroy");
  watch<&Base::stream_query, device_stream>(script, table, "stream_query");
  watch<&Base::stream_synchronize, device_stream, works_then_fails>(script, table,
                                                                    "stream_synchronize");
  watch<&Base::stream_wait, device_stream>(script, table, "stream_wait");
  watch<&Base::event_create, device>(script, table, "event_create");
  watch<&Base::event_destroy, device, works>(script, table, "event_destroy");
  watch<&Base::event_record, device_event_stream>(script, table, "event_record");
  watch<&Base::event_query, device>(script, table, "event_query");
  watch<&Base::event_synchronize, device, works_then_fails>(script, table, "event_synchronize");
  watch<&Base::event_elapsed, device>(script, table, "event_elapsed");
  watch<&Base::allocate, device>(script, table, "allocate");
  watch<&Base::deallocate, device, works>(script, table, "deallocate");
  watch<&Base::copy, device_stream>(script, table, "copy");
  watch<&Base::seed, device>(script, table, "seed");
}

// Adds the extension by which a test steers the plugin, and watches the standard ones.
class FakePlugin : public FakeBackend {
 public:
  FakePlugin() {
    watch_extensions(*this);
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
  // A copy of the SDK's table, which is offered unless `feature` is switched off.
  template <typename Table>
  Table& offer(std::string_view extension_name, std::string_view feature) {
    static constinit Table table{};
    table = *static_cast<const Table*>(sdk::standard_extension<FakePlugin>(extension_name));
    if (has(feature)) {
      extensions_.emplace(extension_name, &table);
    }
    return table;
  }

  void watch_extensions(Script& script) {
    auto& counter = offer<plugpu_ext_counter>(PLUGPU_EXT_COUNTER, "counter");
    watch<&plugpu_ext_counter::prepare, device>(script, counter, "counter_prepare");
    watch<&plugpu_ext_counter::wait, device_stream>(script, counter, "counter_wait");
    watch<&plugpu_ext_counter::store, device_stream>(script, counter, "counter_store");
    auto& diagnosis = offer<plugpu_ext_diagnosis>(PLUGPU_EXT_DIAGNOSIS, "diagnosis");
    watch<&plugpu_ext_diagnosis::examine, other>(script, diagnosis, "diagnosis_examine");
    auto& filling = offer<plugpu_ext_fill>(PLUGPU_EXT_FILL, "fill");
    watch<&plugpu_ext_fill::fill, device_stream>(script, filling, "fill");
    auto& functions = offer<plugpu_ext_host_function>(PLUGPU_EXT_HOST_FUNCTION, "host_function");
    watch<&plugpu_ext_host_function::enqueue, device_stream>(script, functions,
                                                             "host_function_enqueue");
    auto& interop = offer<plugpu_ext_interop>(PLUGPU_EXT_INTEROP, "interop");
    watch<&plugpu_ext_interop::check_stream, device>(script, interop, "interop_check_stream");
    auto& library = offer<plugpu_ext_library>(PLUGPU_EXT_LIBRARY, "library");
    watch<&plugpu_ext_library::info, other>(script, library, "library_info");
    watch<&plugpu_ext_library::create, device>(script, library, "library_create");
    watch<&plugpu_ext_library::bind, device>(script, library, "library_bind");
    watch<&plugpu_ext_library::destroy, device, IfLost::works>(script, library, "library_destroy");
    watch<&plugpu_ext_library::gemm_f32, device_stream>(script, library, "library_gemm_f32");
    auto& pinning = offer<plugpu_ext_pinning>(PLUGPU_EXT_PINNING, "pinning");
    watch<&plugpu_ext_pinning::pin, device>(script, pinning, "pinning_pin");
    watch<&plugpu_ext_pinning::unpin, device, IfLost::works>(script, pinning, "pinning_unpin");
    auto& random = offer<plugpu_ext_random>(PLUGPU_EXT_RANDOM, "random");
    watch<&plugpu_ext_random::draw, device_stream>(script, random, "random_draw");
    auto& reduce = offer<plugpu_ext_reduce>(PLUGPU_EXT_REDUCE, "reduce");
    watch<&plugpu_ext_reduce::sum_squares_f32, device_stream>(script, reduce,
                                                              "reduce_sum_squares_f32");
  }

  plugpu_ext_fake control_ = sdk::make_record<plugpu_ext_fake>();
  std::map<std::string_view, const void*> extensions_;
};

plugpu_plugin watched_table(plugpu_plugin table) {
  auto& plugin = *static_cast<FakePlugin*>(static_cast<void*>(table.instance));
  watch_base(plugin, table);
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
