# Sets have_hip and hip_headers_dep, and with them hip_plugin.
hip_headers_dep = dependency('', required: false)
hip_left_out = '-Dhip=disabled'

if not get_option('hip').disabled()
  hip_left_out = 'no HIP headers of ROCm 5.2 or later; install libamdhip64-dev, or set ROCM_PATH'
  rocm_root = run_command('sh', '-c', 'printf %s "${ROCM_PATH:-/opt/rocm}"', check: true).stdout()
  foreach folder : [[], ['-isystem' + rocm_root / 'include']]
    hip_arguments = ['-D__HIP_PLATFORM_AMD__'] + folder
    if cxx.has_header_symbol(
      'hip/hip_runtime_api.h',
      'hipThreadExchangeStreamCaptureMode',
      args: hip_arguments,
    )
      hip_left_out = ''
      break
    endif
  endforeach
endif

have_hip = get_option('hip').require(hip_left_out == '', error_message: hip_left_out).allowed()
if not have_hip
  summary('hip', 'left out: ' + hip_left_out, section: 'Plugins')
  subdir_done()
endif
hip_headers_dep = declare_dependency(compile_args: hip_arguments)

hip_sources = []
foreach set, texts : gpu_kernel_sets
  hip_sources += custom_target(
    input: texts,
    output: set + '_kernels_source.inc',
    command: [list_bytes, '@INPUT@'],
    capture: true,
  )
endforeach

# A library, so that a test can run the plugin's own compiler on a machine with no GPU.
hip_adapter_dep = declare_dependency(
  link_with: static_library(
    'hip-adapter',
    'adapter.cpp',
    'corrections/captures.cpp',
    'corrections/events.cpp',
    'corrections/graph_updates.cpp',
    'corrections/host_functions.cpp',
    'corrections/launches.cpp',
    'corrections/pinning.cpp',
    'corrections/streams.cpp',
    'paging.cpp',
    'rocblas_kernels.cpp',
    'start.cpp',
    'targets.cpp',
    hip_sources,
    dependencies: [cuda_hip_dep, hip_headers_dep],
    gnu_symbol_visibility: 'inlineshidden',
    pic: true,
  ),
  dependencies: [cuda_hip_dep, hip_headers_dep],
)

hip_plugin = shared_module(
  'plugpu-hip',
  'plugin.cpp',
  dependencies: hip_adapter_dep,
  install: true,
  install_dir: plugin_dir,
  kwargs: plugin_options,
)
beside_core += hip_plugin

summary('hip', 'for ROCm 5, 6 and 7', section: 'Plugins')
