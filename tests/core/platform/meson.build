host_module = shared_module('host-module', 'host_module.c', dependencies: plugpu_dep)

reloader = executable(
  'reloader',
  'reloader.c',
  dependencies: [dl_dep, threads_dep],
  link_language: 'cpp',  # A sanitized module needs the C++ half of the sanitizer's runtime.
)

suites += {
  'name': 'core',
  'sources': files('life_cycle_test.cpp'),
  'depends': [host_module, reloader],
  'env': {'HOST_MODULE': host_module.full_path(), 'RELOADER': reloader.full_path()},
}

limited_host = executable(
  'limited-host',
  'limited_host.cpp',
  dependencies: [plugpu_dep, dl_dep, threads_dep],
  export_dynamic: true,
  override_options: test_options,
)

suites += {
  'name': 'vendor',
  'sources': files('kernel_cache_test.cpp'),
  'include': [core_include],
}

suites += {
  'name': 'loader',
  'sources': files('limits_test.cpp', 'settings_test.cpp', 'workers_test.cpp'),
  'depends': [limited_host],
  'env': {'LIMITED_HOST': limited_host.full_path()},
}
