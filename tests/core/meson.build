# One folder for each layer of core/src.
subdir('platform')
subdir('diagnostics')
subdir('loader')
subdir('runtime')
subdir('memory')
subdir('transfer')
subdir('ops')
subdir('interop')
subdir('api')

suites += {'name': 'core', 'sources': files('portable_backend_test.cpp')}
suites += {'name': 'core', 'depends': [fake_plugin], 'env': {'FAKE_FOLDER': fake_plugin_folder}}
suites += {
  'name': 'gpu',
  'sources': files(
    'mixed_machine_test.cpp',
    'model/oracle.cpp',
    'model/queuing_steps.cpp',
    'model/random_work.cpp',
    'model/waiting_steps.cpp',
  ),
  'depends': [fake_plugin],
  'env': {'FAKE_FOLDER': fake_plugin_folder},
}

test(
  'soak',
  executable(
    'soak',
    'soak.cpp',
    include_directories: test_include,
    dependencies: [plugpu_dep, threads_dep],
    override_options: test_options,
  ),
  args: '1',
  depends: [staged, fake_plugin],
  env: {'OCL_ICD_FILENAMES': '', 'OCL_ICD_VENDORS': '/nonexistent', 'PLUGPU_PLUGIN_PATH': fake_plugin_folder},
  timeout: 300,
)
