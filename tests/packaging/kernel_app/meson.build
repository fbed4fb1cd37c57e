project('app', 'cpp', default_options: ['cpp_std=c++20'])

plugpu = dependency('plugpu', version: '>=1.1')
kernels = custom_target(input: 'answer.cu', output: 'kernels.h', depfile: 'kernels.d', command: [
  find_program('plugpu'), 'compile', '@INPUT@', '-t', 'cpu,source', '--embed=kernels', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@'])
executable('app', 'app.cpp', kernels, dependencies: plugpu)
