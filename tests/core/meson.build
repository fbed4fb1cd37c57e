host_module = shared_module('host-module', 'host_module.c', dependencies: plugpu_dep)

reloader = executable(
  'reloader',
  'reloader.c',
  dependencies: [dl_dep, threads_dep],
  link_language: 'cpp',  # A sanitized module needs the C++ half of the sanitizer's runtime.
)

suites += {
  'name': 'core',
  'sources': files(
    'allocator_property_test.cpp',
    'allocator_test.cpp',
    'copy_test.cpp',
    'error_test.cpp',
    'generator_test.cpp',
    'handles_test.cpp',
    'late_failure_test.cpp',
    'life_cycle_test.cpp',
  ),
  'depends': [fake_plugin, host_module, reloader],
  'env': {
    'FAKE_FOLDER': fake_plugin_folder,
    'HOST_MODULE': host_module.full_path(),
    'RELOADER': reloader.full_path(),
  },
}

test(
  'soak',
  executable(
    'soak',
    'soak.cpp',
    include_directories: test_include,
    dependencies: [plugpu_dep, threads_dep],
    override_options: test_options,
  ),
  args: '1',
  depends: [staged, fake_plugin],
  env: {'PLUGPU_PLUGIN_PATH': fake_plugin_folder},
  timeout: 300,
)
