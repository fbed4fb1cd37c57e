suites += {'name': 'plugins', 'sources': files('device_test.cpp', 'stream_test.cpp')}
suites += {'name': 'random', 'sources': files('gemm_test.cpp', 'kernels_test.cpp')}

clang = find_program('clang++', 'clang++-16', required: false)
suites += {
  'name': 'plugins',
  'sources': files('compiler_test.cpp', 'execution_test.cpp'),
  'env': {'CLANG': clang.found() and not meson.is_cross_build() ? clang.full_path() : ''},
}
