hip_forwarder = shared_library(
  'amdhip64',
  'contexts.cpp',
  'devices.cpp',
  'libraries.cpp',
  'memory.cpp',
  'work.cpp',
  cpp_args: stand_in_arguments,
  include_directories: [stand_in_include, plugin_source_include],
  dependencies: [headers_dep, cuda_headers_dep, hip_headers_dep, dl_dep, threads_dep],
  # Its calls to its own entries must not land in AMD's runtime, if the process holds that too.
  link_args: '-Wl,-Bsymbolic',
  override_options: ['optimization=1', 'unity=on', 'unity_size=100'],
  soversion: 5,
)

foreach name, version : {'hipblas': 0, 'hiprand': 1}
  stand_in_targets += shared_library(
    name,
    facade_source,
    cpp_args: '-DSTANDIN_ANCHOR=hipGetLastError',
    link_with: hip_forwarder,
    soversion: version,
  )
endforeach
stand_in_targets += hip_forwarder
stand_in_folders += {'forwarder': meson.current_build_dir()}
