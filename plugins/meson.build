plugin_exports = meson.current_source_dir() / 'exports.map'

# What every plugin passes to shared_module().
plugin_options = {
  'name_prefix': '',
  'gnu_symbol_visibility': 'inlineshidden',
  'link_args': ['-Wl,--version-script=' + plugin_exports, no_undefined],
  'link_depends': plugin_exports,
}

subdir('cpu')
subdir('fake')
subdir('cuda_hip')
subdir('cuda')
subdir('hip')
subdir('opencl')
