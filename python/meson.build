if not is_wheel
  package_python = import('python').find_installation(get_option('python'), pure: false)
endif
nanobind_root = run_command(
  package_python, '-c', 'import nanobind; print(nanobind.__path__[0], end="")',
  check: true,
).stdout()

# From 3.12 on nanobind can keep to the stable ABI, so that a wheel serves later Pythons too.
extension_options = {}
abi_arguments = []
if (
  is_wheel
  and package_python.language_version().version_compare('>=3.12')
  and package_python.get_variable('Py_GIL_DISABLED', 0) != 1
)
  if meson.version().version_compare('>=1.3')
    extension_options = {'limited_api': '3.12'}
    abi_arguments = ['-DPy_LIMITED_API=0x030c0000']
  endif
endif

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
    cpp_args: ['-fno-strict-aliasing', '-DNB_COMPACT_ASSERTIONS', abi_arguments],
    dependencies: nanobind_headers,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
)

extension_sources = files(
  'src/array.cpp',
  'src/devices.cpp',
  'src/doctor.cpp',
  'src/errors.cpp',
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

extension_exports = meson.current_source_dir() / 'exports.map'

subdir('plugpu')

if is_wheel
  # A wheel cannot hold links, so there the file itself has the soname.
  custom_target(
    input: libplugpu,
    output: 'libplugpu.so.1',
    command: ['cp', '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: install_dirs['libdir'],
    install_tag: 'runtime',
  )
  install_data('libplugpu.so.in', rename: 'libplugpu.so', install_dir: install_dirs['libdir'])
endif
