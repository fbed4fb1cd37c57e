# A sanitizer's shadow memory does not fit in qemu's address space.
qemu = find_program('qemu-x86_64', required: false)
has_qemu = qemu.found() and get_option('b_sanitize') == 'none'

suites += {
  'name': 'random',
  'sources': files(
    'cpu_kernels_test.cpp',
    'devices_test.cpp',
    'known_answers_test.cpp',
    'launches_test.cpp',
    'normal_test.cpp',
    'uniform_test.cpp',
  ),
  'dependencies': [plugpu_dep, cpu_kernels_dep, gpu_launches_dep],
  'env': has_qemu ? {'TEST_QEMU': qemu.full_path()} : {},
}
