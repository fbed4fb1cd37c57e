# This folder of the build is the package too, for PYTHONPATH=build/python.
package_files = ['__init__.py', '__main__.py', '_native.pyi', 'py.typed']
foreach name : package_files
  configure_file(input: name, output: name, copy: true)
endforeach
if is_wheel
  package_python.install_sources(package_files, subdir: 'plugpu')
endif

python_extension = package_python.extension_module(
  '_native',
  extension_sources,
  include_directories: core_include,
  dependencies: [nanobind_dep, plugpu_dep, threads_dep],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + extension_exports,
  link_depends: extension_exports,
  subdir: 'plugpu',
  install: is_wheel,
  install_rpath: '$ORIGIN' / get_option('libdir'),
  kwargs: extension_options,
)
