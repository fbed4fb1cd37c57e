# It does not link the core, so that it starts fast and holds nothing but the plugin under trial.
probe = executable(
  'plugpu-probe',
  files('../../core/src/base/failure.cpp', 'main.cpp', 'trial.cpp'),
  link_with: trial_library,
  include_directories: core_include,
  dependencies: [headers_dep, fmt_dep, threads_dep, dl_dep],
  install: true,
  install_dir: plugin_dir,
)
beside_core += probe
