suites += {
  'name': 'gpu',
  'sources': files(
    'availability_test.cpp',
    'current_device_test.cpp',
    'default_stream_test.cpp',
    'fault_sweep_test.cpp',
    'gemm_test.cpp',
    'kernel_sets_test.cpp',
    'life_cycle_test.cpp',
    'memory_test.cpp',
    'pinning_test.cpp',
    'sharing_test.cpp',
    'strided_copy_test.cpp',
    'virtual_memory_test.cpp',
  ),
}
suites += {'name': 'random', 'sources': files('launches_test.cpp')}
suites += {
  'name': 'vendor',
  'sources': files('compiling.cpp', 'image_check_test.cpp'),
  'dependencies': [cuda_hip_dep],
}
