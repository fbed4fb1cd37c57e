# Sets have_opencl and opencl_headers_dep, and with them opencl_plugin and opencl_calls_dep.
opencl_headers_dep = dependency('', required: false)
opencl_left_out = '-Dopencl=disabled'

# The plugin asks no more of a driver than OpenCL 1.2, whose queues later versions deprecate.
opencl_arguments = ['-DCL_TARGET_OPENCL_VERSION=300', '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS']
if not get_option('opencl').disabled()
  found = cxx.has_header_symbol('CL/cl_ext.h', 'CL_DEVICE_PCI_BUS_INFO_KHR', args: opencl_arguments)
  opencl_left_out = found ? '' : 'no OpenCL headers of 2021 or later; install opencl-c-headers'
endif

have_opencl = get_option('opencl').require(opencl_left_out == '', error_message: opencl_left_out).allowed()
if not have_opencl
  summary('opencl', 'left out: ' + opencl_left_out, section: 'Plugins')
  subdir_done()
endif
opencl_headers_dep = declare_dependency(compile_args: opencl_arguments)

# For the tests and benchmarks, which call OpenCL themselves.
opencl_calls_dep = declare_dependency(
  sources: files('calls.cpp', 'result.cpp'),
  include_directories: include_directories('..'),
  dependencies: [opencl_headers_dep, dl_dep],
)

opencl_texts = []
foreach name, inputs : {
  'draw': files('../../core/include/plugpu/sdk/random_math.hpp', 'kernels/draw.cl'),
  'fill': files('kernels/fill.cl'),
  'sum_squares': files('kernels/sum_squares.cl'),
}
  opencl_texts += custom_target(
    input: inputs,
    output: name + '_text.inc',
    command: [list_bytes, '@INPUT@'],
    capture: true,
  )
endforeach

opencl_plugin = shared_module(
  'plugpu-opencl',
  'allocation.cpp',
  'built_in.cpp',
  'calls.cpp',
  'clblast.cpp',
  'copies.cpp',
  'device.cpp',
  'diagnosis.cpp',
  'discovery.cpp',
  'draws.cpp',
  'event.cpp',
  'exit_delay.cpp',
  'facts.cpp',
  'fill.cpp',
  'gemm.cpp',
  'host_memory.cpp',
  'host_steps.cpp',
  'icd_files.cpp',
  'kernel.cpp',
  'memory.cpp',
  'plugin.cpp',
  'program.cpp',
  'reductions.cpp',
  'result.cpp',
  'signal_handlers.cpp',
  'stream.cpp',
  'streams.cpp',
  'type_sizes.cpp',
  '../cuda_hip/fork_and_exit_delay.cpp',
  opencl_texts,
  include_directories: [cuda_hip_include, core_include],
  cpp_args: '-DPLUGPU_PLUGIN_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [headers_dep, opencl_headers_dep, threads_dep, dl_dep],
  install: true,
  install_dir: plugin_dir,
  kwargs: plugin_options,
)
beside_core += opencl_plugin

summary('opencl', 'for OpenCL 1.2 and later', section: 'Plugins')
