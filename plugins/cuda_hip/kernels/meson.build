gpu_kernel_headers = files(
  '../../../core/include/plugpu/sdk/float16_math.hpp',
  '../../../core/include/plugpu/sdk/random_math.hpp',
  '../../../core/include/plugpu/sdk/combine_math.hpp',
  'arguments.hpp',
  'combine.cuh',
)

# nvcc compiles this file, given core/include.
gpu_kernel_source = files('kernels.cu')

# hiprtc and NVRTC compile these, joined in this order, with no headers and no options of ours.
gpu_kernel_texts = gpu_kernel_headers + gpu_kernel_source

# For host code: #include "kernels/launches.hpp".
gpu_launches_dep = declare_dependency(
  include_directories: include_directories('..'),
  dependencies: headers_dep,
)
