# One folder for each folder of plugins/.
subdir('cpu')
subdir('fake')
subdir('cuda_hip')
subdir('cuda')
subdir('hip')
subdir('opencl')

sdk_example = '../../examples/sdk_plugin'

acme_plugin = shared_module(
  'plugpu-acme',
  sdk_example / 'acme.cpp',
  dependencies: headers_dep,
  override_options: test_options,
  kwargs: plugin_options,
)
acme_meter = executable(
  'meter',
  sdk_example / 'meter.cpp',
  dependencies: plugpu_dep,
  override_options: test_options,
)
wrong_plugin = shared_module(
  'plugpu-wrong',
  'wrong_plugin.cpp',
  dependencies: host_backend_dep,
  override_options: test_options,
  kwargs: plugin_options,
)

suites += {
  'name': 'plugins',
  'sources': files('virtual_memory_test.cpp'),
  'include': include_directories(sdk_example),
  'depends': [acme_plugin, cpu_plugin, fake_plugin],
  'env': {
    'ACME_PLUGIN': acme_plugin.full_path(),
    'CPU_PLUGIN': cpu_plugin.full_path(),
    'FAKE_FOLDER': fake_plugin_folder,
    'FAKE_PLUGIN': fake_plugin.full_path(),
  },
}

test(
  'plugins-check',
  python,
  args: files('check_test.py'),
  env: python_env + {
    'ACME_PLUGIN': acme_plugin.full_path(),
    'BUILD_DIR': meson.global_build_root(),
    'CC': ' '.join(meson.get_compiler('c').cmd_array()),
    'COMMAND': plugpu_command.full_path(),
    'METER': acme_meter.full_path(),
    'WRONG_PLUGIN': wrong_plugin.full_path(),
  },
  depends: [staged, plugpu_command, acme_plugin, acme_meter, wrong_plugin],
  protocol: 'tap',
  timeout: 900,
)
