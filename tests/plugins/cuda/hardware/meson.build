cudart_dep = cxx.find_library(
  'cudart_static',
  dirs: [cuda_root / 'lib64', cuda_root / 'lib'],
  required: false,
)
if not cudart_dep.found()
  subdir_done()
endif

host_kernels = custom_target(
  input: 'host_kernels.cu',
  output: 'host_kernels.o',
  depend_files: files('host_kernels.hpp'),
  command: [
    nvcc,
    '--compile',
    '-Xcompiler=-fPIC',
    '-Wno-deprecated-gpu-targets',
    '--gpu-architecture=' + cuda_virtual,
    '@INPUT@',
    '-o', '@OUTPUT@',
  ],
)
suites += {
  'name': 'hardware',
  'sources': [
    files(
      '../../../core/model/collectives.cpp',
      'cache_test.cpp',
      'collectives_test.cpp',
      'cudart_test.cpp',
      'fault_test.cpp',
      'gemm_test.cpp',
      'graphs_test.cpp',
      'large_test.cpp',
      'libraries_test.cpp',
      'module_test.cpp',
      'sharing_test.cpp',
      'waiting_test.cpp',
    ),
    host_kernels,
  ],
  'dependencies': [cuda_headers_dep, cudart_dep],
  'depends': [stand_in_targets, cuda_fatbin],
  'env': stand_in_env + toolkit_env,
}
