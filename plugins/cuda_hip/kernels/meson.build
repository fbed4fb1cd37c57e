gpu_sdk_folder = '../../../core/include/plugpu/sdk'
gpu_shared_headers = files(
  gpu_sdk_folder / 'float16_math.hpp',
  gpu_sdk_folder / 'random_math.hpp',
  'arguments.hpp',
  'vector.cuh',
  'sum.cuh',
)

# One module for each kernels::Set. nvcc compiles the last file, given core/include. hiprtc and NVRTC
# compile them all, joined in this order, with no headers and no options of ours.
gpu_kernel_sets = {
  'basic': gpu_shared_headers + files(gpu_sdk_folder / 'combine_math.hpp', 'combine.cuh', 'kernels.cu'),
  'typed': gpu_shared_headers + files('typed_kernels.cu'),
}

# For host code: #include "kernels/launches.hpp".
gpu_launches_dep = declare_dependency(
  include_directories: include_directories('..'),
  dependencies: headers_dep,
)
