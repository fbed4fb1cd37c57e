# A program that depends on the subproject gets the plugins built too.
meson.override_dependency('plugpu', declare_dependency(dependencies: plugpu_dep, sources: staged))
alias_target('all-plugins', libplugpu, staged)

# Both descriptions find the prefix from where they lie, so an installed tree can be moved. A folder
# outside the prefix stays as it was given.
libdir = get_option('libdir')
includedir = get_option('includedir')
bindir = get_option('bindir')
libdir_to_prefix = ''
foreach _ : libdir.split('/')
  libdir_to_prefix = libdir_to_prefix / '..'
endforeach
if libdir.startswith('/')
  includedir = get_option('prefix') / includedir
  bindir = get_option('prefix') / bindir
endif

package_values = {
  'version': meson.project_version(),
  'major': meson.project_version().split('.')[0],
  'pc_prefix': libdir.startswith('/') ? get_option('prefix') : '${pcfiledir}/..' / libdir_to_prefix,
  'pc_libdir': '${prefix}' / libdir,
  'pc_includedir': '${prefix}' / includedir,
  'pc_bindir': '${prefix}' / get_option('bindir'),
  'cmake_bindir': '${_plugpu_libdir}' / libdir_to_prefix / bindir,
  'cmake_includedir': '${_plugpu_libdir}' / libdir_to_prefix / includedir,
}
foreach name, folder : {
  'plugpu.pc': 'pkgconfig',
  'plugpu-config.cmake': 'cmake/plugpu',
  'plugpu-config-version.cmake': 'cmake/plugpu',
}
  configure_file(
    input: name + '.in',
    output: name,
    configuration: package_values,
    install_dir: install_dirs['libdir'] / folder,
  )
endforeach
