if not have_opencl
  subdir_done()
endif

# One for all suites, since PoCL takes a second for each kernel.
pocl_env = {'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache'}

suites += {
  'name': 'opencl',
  'sources': files('devices_test.cpp', 'kernels_test.cpp', 'large_test.cpp', 'native_test.cpp'),
  'dependencies': [opencl_calls_dep],
  'depends': [opencl_layer],
  'env': pocl_env + {'OPENCL_LAYER': opencl_layer.full_path()},
}

test(
  'opencl-installation',
  python,
  args: files('installation_test.py'),
  env: python_env + pocl_env + {
    'COMMAND': plugpu_command.full_path(),
    'HOLLOW_ICD': opencl_icd.full_path(),
    'NO_ICD': opencl_layer.full_path(),
  },
  depends: [staged, plugpu_command, opencl_icd, opencl_layer],
  protocol: 'tap',
  timeout: 900,
)
