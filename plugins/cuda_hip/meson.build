subdir('kernels')

list_bytes = find_program('list-bytes')

# What needs no vendor's header. The rest is templates over an adapter: see adapter.hpp.
cuda_hip_include = include_directories('..')
cuda_hip_library = static_library(
  'cuda_hip',
  'compiler.cpp',
  'compiler_scope.cpp',
  'findings.cpp',
  'fork_and_exit_delay.cpp',
  'gemm_call.cpp',
  'image_check.cpp',
  'image_records.cpp',
  'image_symbols.cpp',
  'library_lifetime.cpp',
  'math_library.cpp',
  'result.cpp',
  'thread_end.cpp',
  'vendor_library.cpp',
  files('../../core/src/platform/kernel_cache.cpp'),
  include_directories: [cuda_hip_include, core_include],
  dependencies: headers_dep,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
  build_by_default: false,
)
cuda_hip_dep = declare_dependency(
  link_with: cuda_hip_library,
  include_directories: cuda_hip_include,
  compile_args: '-DPLUGPU_PLUGIN_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [headers_dep, threads_dep, dl_dep],
)
