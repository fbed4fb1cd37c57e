project('host', 'cpp', default_options: ['cpp_std=c++20'])

executable('agree', 'agree.cpp', dependencies: dependency('plugpu', version: '>=1.0'))
