# Sets have_cuda and cuda_headers_dep, and with them cuda_plugin, nvcc and cuda_root.
fs = import('fs')
cuda_headers_dep = dependency('', required: false)
cuda_left_out = ''

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', '/opt/cuda/bin/nvcc', required: false)
if get_option('cuda').disabled()
  cuda_left_out = '-Dcuda=disabled'
elif not nvcc.found()
  cuda_left_out = 'no nvcc on PATH or in /usr/local/cuda/bin; install the CUDA Toolkit, 12 or 13'
else
  nvcc_file = run_command('realpath', nvcc.full_path(), check: true).stdout().strip()
  cuda_root = fs.parent(fs.parent(nvcc_file))
  # Naming the compiler's own folder again would break its #include_next.
  cuda_arguments = cuda_root == '/usr' ? [] : ['-isystem' + cuda_root / 'include']
  if not cxx.has_header('cudaTypedefs.h', args: cuda_arguments)
    cuda_left_out = 'no CUDA headers under ' + cuda_root
  else
    cuda_version = cxx.get_define(
      'CUDA_VERSION',
      prefix: '#include <cuda.h>',
      args: cuda_arguments,
    ).to_int()
    nvcc_trial = run_command(nvcc, '-E', '-x', 'cu', '/dev/null', '-o', '/dev/null', check: false)
    if cuda_version < 12000
      cuda_left_out = 'the CUDA Toolkit in @0@ is older than 12'.format(cuda_root)
    elif nvcc_trial.returncode() != 0
      cuda_left_out = 'nvcc does not accept the default host compiler; name another in NVCC_CCBIN'
    endif
  endif
endif

have_cuda = get_option('cuda').require(cuda_left_out == '', error_message: cuda_left_out).allowed()
if not have_cuda
  summary('cuda', 'left out: ' + cuda_left_out, section: 'Plugins')
  subdir_done()
endif
cuda_headers_dep = declare_dependency(compile_args: cuda_arguments)

# Machine code runs on every GPU of its major version, and the driver compiles the PTX for later
# ones. All of it comes from one virtual architecture, so the source is compiled only once.
cuda_known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
cuda_machines = []
foreach machine : ['sm_50', 'sm_60', 'sm_70', 'sm_75', 'sm_80', 'sm_90', 'sm_100', 'sm_120']
  if machine in cuda_known
    cuda_machines += machine
  endif
endforeach
cuda_virtual = cuda_machines[0].replace('sm_', 'compute_')

cuda_fatbins = []
foreach set, texts : gpu_kernel_sets
  fatbin = custom_target(
    input: texts[-1],
    output: set + '_kernels.fatbin',
    depend_files: texts,
    command: [
      nvcc,
      '--fatbin',
      '-std=c++17',
      '-Wno-deprecated-gpu-targets',
      '--gpu-architecture=' + cuda_virtual,
      '--gpu-code=' + ','.join(cuda_machines + cuda_virtual),
      '-I' + meson.project_source_root() / 'core/include',
      '@INPUT@',
      '-o', '@OUTPUT@',
    ],
  )
  if set == 'basic'
    cuda_fatbin = fatbin # A sample for the tests.
  endif
  cuda_fatbins += custom_target(
    input: fatbin,
    output: set + '_kernels_fatbin.inc',
    command: [list_bytes, '@INPUT@'],
    capture: true,
  )
endforeach

cuda_plugin = shared_module(
  'plugpu-cuda',
  'adapter.cpp',
  'library_folders.cpp',
  'nvml.cpp',
  'paging.cpp',
  'plugin.cpp',
  'start.cpp',
  'targets.cpp',
  'toolkit.cpp',
  cuda_fatbins,
  dependencies: [cuda_hip_dep, cuda_headers_dep],
  install: true,
  install_dir: plugin_dir,
  kwargs: plugin_options,
)
beside_core += cuda_plugin

cuda_release = '@0@.@1@'.format(cuda_version / 1000, cuda_version % 1000 / 10)
summary(
  'cuda',
  'toolkit @0@, for GPUs from @1@ on'.format(cuda_release, cuda_machines[0]),
  section: 'Plugins',
)
