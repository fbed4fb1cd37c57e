simulator_dep = declare_dependency(
  compile_args: stand_in_arguments,
  include_directories: [stand_in_include, plugin_source_include],
  dependencies: [gpu_launches_dep, threads_dep],
)

simulator = static_library(
  'simulator',
  'capture.cpp',
  'compiler.cpp',
  'control.cpp',
  'devices.cpp',
  'dispatch.cpp',
  'engine.cpp',
  'error_names.cpp',
  'graphs.cpp',
  'machine.cpp',
  'memory.cpp',
  'modules.cpp',
  'settings.cpp',
  'streams.cpp',
  'virtual_memory.cpp',
  dependencies: simulator_dep,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: stand_in_options,
)

# The part that computes is worth optimizing.
simulator_arithmetic = static_library(
  'simulator-arithmetic',
  'emulations.cpp',
  'gemm.cpp',
  'libraries.cpp',
  dependencies: simulator_dep,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['optimization=1', 'unity=on'],
)
