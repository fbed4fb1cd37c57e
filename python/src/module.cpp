#include <plugpu/c/version.h>
#include <pthread.h>

#include "bindings.hpp"
#include "object_lock.hpp"

namespace plugpu::python {
namespace {

void bind_settings(nb::module_& module) {
  module.def(
      "set_setting",
      [](std::string_view name, std::optional<std::string_view> value) {
        value ? set_setting(name, *value) : reset_setting(name);
      },
      "name"_a, "value"_a.none(),
      "Overrides a variable: \"cpu_devices\" stands for PLUGPU_CPU_DEVICES. None returns to it.");
  module.def(
      "add_plugin_folder", [](nb::handle folder) { add_plugin_folder(path_of(folder)); },
      "folder"_a, "Adds an absolute folder to the search path, ahead of PLUGPU_PLUGIN_PATH.");
}

}  // namespace
}  // namespace plugpu::python

NB_MODULE(_native, module) {       // NOLINT: nanobind's macro
  using namespace plugpu::python;  // NOLINT(google-build-using-namespace)
  // Another runtime may hold one of our objects until the process ends.
  nb::set_leak_warnings(false);
  pthread_atfork(nullptr, nullptr, ObjectLock::free_all_in_child);
  // So that reprs and tracebacks give the names that programs use.
  const nb::object own_name = module.attr("__name__");
  module.attr("__name__") = "plugpu";
  module.attr("__version__") = plugpu_version_string();
  for (const auto bind :
       {bind_errors, bind_settings, bind_devices, bind_streams, bind_arrays, bind_operations,
        bind_generators, bind_kernels, bind_graphs, bind_doctor}) {
    bind(module);
  }
  module.attr("__name__") = own_name;
}
