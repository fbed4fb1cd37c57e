plugin_examples = meson.project_source_root() / 'examples'

acme_plugin = shared_module(
  'plugpu-acme',
  plugin_examples / 'sdk_plugin/acme.cpp',
  dependencies: headers_dep,
  kwargs: plugin_options,
)

suites += {
  'name': 'plugins',
  'sources': files('cpu_device_test.cpp', 'cpu_stream_test.cpp', 'sdk_test.cpp'),
  'include': include_directories('../../examples/sdk_plugin'),
  'depends': [acme_plugin, cpu_plugin, fake_plugin],
  'env': {
    'ACME_PLUGIN': acme_plugin.full_path(),
    'CPU_PLUGIN': cpu_plugin.full_path(),
    'FAKE_FOLDER': fake_plugin_folder,
  },
}
