# Optimized in every build type: unoptimized vector code is slow enough to stall the tests.
cpu_kernel_options = {
  'dependencies': headers_dep,
  'gnu_symbol_visibility': 'inlineshidden',
  'override_options': ['optimization=3'],
  'pic': true,
}

# Only these files are built for more than the baseline, and paths.cpp chooses among them.
cpu_vector_paths = []
if host_machine.cpu_family() == 'x86_64'
  # g++ interleaves independent chains of instructions only if it schedules before it allocates.
  overlap = cxx.get_id() == 'gcc' ? ['-fschedule-insns', '-fsched-pressure'] : []
  foreach name, flags : {'avx2': ['-mavx2', '-mfma'], 'avx512': ['-mavx512f']}
    cpu_vector_paths += static_library(
      'cpu-kernels-' + name,
      name + '.cpp',
      cpp_args: flags + overlap,
      kwargs: cpu_kernel_options,
    )
    # A product's tile fills the registers, and would spill if it were scheduled that way.
    cpu_vector_paths += static_library(
      'cpu-gemm-' + name,
      name + '_gemm.cpp',
      cpp_args: flags,
      # Optimizing these under a sanitizer takes minutes.
      kwargs: cpu_kernel_options + {'override_options': []},
    )
  endforeach
endif

# #include "kernels/kernels.hpp"
cpu_kernels_dep = declare_dependency(
  link_with: static_library(
    'cpu-kernels',
    'combine.cpp',
    'blocked_product.cpp',
    'gemm.cpp',
    'kernels.cpp',
    'paths.cpp',
    link_with: cpu_vector_paths,
    kwargs: cpu_kernel_options,
  ),
  include_directories: include_directories('..'),
  dependencies: headers_dep,
)
