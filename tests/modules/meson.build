# Compiling and loading a program's kernels: on the CPU, and on every real GPU that is present.
suites += {
  'name': 'modules',
  'sources': files('bundle_test.cpp', 'names_test.cpp', 'source_test.cpp'),
  'env': {'STORED_BUNDLES': meson.current_source_dir() / 'stored'},
}
