if not is_wheel
  package_python = import('python').find_installation(get_option('python'), pure: false)
endif
nanobind_root = run_command(
  package_python, '-c', 'import nanobind; print(nanobind.__path__[0], end="")',
  check: true,
).stdout()

# As flags, since Meson refuses a folder of a virtual environment that lies in the source tree.
nanobind_headers = declare_dependency(
  compile_args: [
    '-isystem' + nanobind_root / 'include',
    '-isystem' + nanobind_root / 'ext/robin_map/include',
    '-isystem' + nanobind_root / 'src',
  ],
  dependencies: package_python.dependency(include_type: 'system'),
)
nanobind_dep = declare_dependency(
  dependencies: nanobind_headers,
  link_with: static_library(
    'nanobind',
    'src/nanobind.cpp',
    cpp_args: ['-fno-strict-aliasing', '-DNB_COMPACT_ASSERTIONS'],
    dependencies: nanobind_headers,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
)

extension_sources = files(
  'src/array.cpp',
  'src/devices.cpp',
  'src/doctor.cpp',
  'src/exports.cpp',
  'src/generator.cpp',
  'src/graph.cpp',
  'src/kernel.cpp',
  'src/loans.cpp',
  'src/module.cpp',
  'src/operands.cpp',
  'src/operations.cpp',
  'src/signature.cpp',
  'src/streams.cpp',
  'src/types.cpp',
  'src/waits.cpp',
)

subdir('plugpu')

if is_wheel
  install_data('libplugpu.so.in', rename: 'libplugpu.so', install_dir: install_dirs['libdir'])
endif
