# Python itself is not built with a sanitizer.
if not is_variable('python_extension') or get_option('b_sanitize') != 'none'
  subdir_done()
endif

test(
  'python',
  package_python,
  args: [
    '-m', 'pytest', '-p', 'pytest_as_tap', '-p', 'no:terminal', '-p', 'no:cacheprovider',
    meson.current_source_dir(),
  ],
  env: python_env + stand_in_env + {
    'FAKE_PLUGIN_FOLDER': fake_plugin_folder,
    'PYTHONPATH': python_env['PYTHONPATH'] + ':' + meson.project_build_root() / 'python',
  },
  depends: [python_extension, fake_plugin, staged, stand_in_targets],
  protocol: 'tap',
  timeout: 900,
)
