cli11_dep = dependency('CLI11', version: '>=2.1', include_type: 'system')
json_dep = dependency('nlohmann_json', version: '>=3.9', include_type: 'system')

# From bindir to libdir, so that an installed tree can be moved.
path_to_libdir = []
foreach part : get_option('bindir').split('/')
  path_to_libdir += '..'
endforeach
command_rpath = '$ORIGIN' / '/'.join(path_to_libdir) / get_option('libdir')

plugpu_command = executable(
  'plugpu',
  '../../core/src/base/utf8.cpp',
  'bench.cpp',
  'check/check.cpp',
  'check/child.cpp',
  'check/isolation.cpp',
  'check/orphanage.cpp',
  'check/results.cpp',
  'check/signal_watch.cpp',
  'check/target.cpp',
  'compile.cpp',
  'devices.cpp',
  'diagnosis.cpp',
  'json_output.cpp',
  'main.cpp',
  'text/printable.cpp',
  'text/table.cpp',
  'text/terminal.cpp',
  'text/units.cpp',
  include_directories: [tools_include, core_include],
  dependencies: [plugpu_dep, cli11_dep, fmt_dep, json_dep, threads_dep],
  # The cases register themselves, so nothing refers to them.
  link_whole: conformance_cases,
  # `plugpu compile` needs the plugins, and may be a step of this very build.
  link_depends: staged,
  override_options: tools_options,
  install: true,
  install_dir: install_dirs['bindir'],
  install_rpath: command_rpath,
)
meson.override_find_program('plugpu', plugpu_command)
if not is_wheel
  install_man('plugpu.1')
endif
