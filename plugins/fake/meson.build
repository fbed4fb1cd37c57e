# Not in beside_core: only a host that asks for this folder gets a fake GPU.
fake_plugin = shared_module(
  'plugpu-fake',
  'fake_backend.cpp',
  'fake_device.cpp',
  'page_table.cpp',
  'plugin.cpp',
  'portable.cpp',
  'script.cpp',
  dependencies: host_backend_dep,
  install: true,
  install_dir: plugin_dir / 'testing',
  kwargs: plugin_options,
)
fake_plugin_folder = meson.current_build_dir()
