suites += {
  'name': 'cpp',
  'sources': files(
    'buffer_test.cpp',
    'device_test.cpp',
    'gemm_test.cpp',
    'generator_test.cpp',
    'guard_test.cpp',
    'host_function_test.cpp',
    'kernel_test.cpp',
    'misuse_test.cpp',
    'settings_test.cpp',
    'stream_test.cpp',
  ),
  'depends': [fake_plugin, stand_in_targets],
  'env': stand_in_env + {'FAKE_PLUGIN_FOLDER': fake_plugin_folder},
}

test(
  'reference',
  python,
  args: [files('check_reference.py'), meson.project_source_root()],
  protocol: 'tap',
)
