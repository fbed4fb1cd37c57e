subdir('kernels')

list_bytes = find_program('list-bytes')

# What needs no vendor's header. The rest is templates over an adapter: see adapter.hpp.
gpu_include = include_directories('..')
gpu_library = static_library(
  'gpu',
  'compiler.cpp',
  'findings.cpp',
  'image_check.cpp',
  'kernel_cache.cpp',
  'math_library.cpp',
  'result.cpp',
  'vendor_library.cpp',
  include_directories: gpu_include,
  dependencies: headers_dep,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
  build_by_default: false,
)
gpu_dep = declare_dependency(
  link_with: gpu_library,
  include_directories: gpu_include,
  compile_args: '-DPLUGPU_PLUGIN_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [headers_dep, threads_dep, dl_dep],
)
