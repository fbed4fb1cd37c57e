# A sanitizer's shadow memory does not fit in qemu's address space.
qemu = find_program('qemu-x86_64', required: false)
has_qemu = qemu.found() and get_option('b_sanitize') == 'none'

suites += {
  'name': 'random',
  'sources': files('known_answers_test.cpp', 'normal_test.cpp', 'uniform_test.cpp'),
  'dependencies': [cpu_kernels_dep, gpu_launches_dep],
  'env': {'TEST_QEMU': has_qemu ? qemu.full_path() : ''},
}
suites += {'name': 'plugins', 'sources': files('sdk_test.cpp')}

# Python is not built with the sanitizer.
if get_option('b_sanitize') == 'none'
  test(
    'random-definition',
    python,
    args: files('definition_test.py'),
    env: python_env,
    depends: [libplugpu],
    protocol: 'tap',
  )
endif
