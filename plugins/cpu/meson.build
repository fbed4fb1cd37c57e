subdir('kernels')

# Everything but the CPU plugin's name and devices, so that the fake plugin can be built on it too.
host_backend_dependencies = [headers_dep, cpu_kernels_dep, threads_dep, dl_dep]
host_backend_dep = declare_dependency(
  link_with: static_library(
    'host-backend',
    'affinity.cpp',
    'backend.cpp',
    'counter_watch.cpp',
    'event.cpp',
    'graphs.cpp',
    'memory.cpp',
    'processor.cpp',
    'settings.cpp',
    'shared_memory.cpp',
    'stream.cpp',
    'streams.cpp',
    'thread.cpp',
    'thread_pool.cpp',
    'virtual_memory.cpp',
    dependencies: host_backend_dependencies,
    gnu_symbol_visibility: 'inlineshidden',
    pic: true,
  ),
  compile_args: '-DPLUGPU_PLUGIN_VERSION="@0@"'.format(meson.project_version()),
  include_directories: include_directories('.'),
  dependencies: host_backend_dependencies,
)

subdir('modules')

cpu_plugin = shared_module(
  'plugpu-cpu',
  'plugin.cpp',
  include_directories: include_directories('..'),
  link_with: cpu_modules,
  dependencies: host_backend_dep,
  install: true,
  install_dir: plugin_dir,
  kwargs: plugin_options,
)
beside_core += cpu_plugin
