suites += {
  'name': 'kernels',
  'sources': files('layers_test.cpp', 'prelude_test.cpp'),
  'depends': stand_in_targets,
  'env': {
    'KERNELS_FOLDER': meson.current_source_dir(),
    'STANDIN_FORWARDER_FOLDER': stand_in_env['STANDIN_FORWARDER_FOLDER'],
  },
}
