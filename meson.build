project(
  'plugpu',
  'c',
  'cpp',
  version: '1.1.0',
  meson_version: '>=1.0.1',
  default_options: [
    'c_std=c99',
    'cpp_std=c++20',
    'warning_level=2',
    'buildtype=release',
    # On a Debian without dpkg-dev Meson would choose lib64, where neither ld nor CMake looks.
    'libdir=lib',
    # Otherwise newer versions of Meson turn on the standard library's assertions, which abort.
    'b_ndebug=if-release',
  ],
)

cxx = meson.get_compiler('cpp')
add_project_arguments(
  cxx.get_supported_arguments('-Wshadow', '-Wconversion', '-Wno-sign-conversion'),
  # A seed's numbers must not depend on what a compiler chooses to fuse.
  '-ffp-contract=off',
  language: ['c', 'cpp'],
)

# Compiled in, so that an installation can be copied to a machine that has no libfmt.so.
fmt_headers = dependency('fmt', version: '>=9', include_type: 'system')
fmt_dep = declare_dependency(
  dependencies: fmt_headers.partial_dependency(compile_args: true, includes: true),
  compile_args: '-DFMT_HEADER_ONLY',
)
threads_dep = dependency('threads')
dl_dep = dependency('dl')

# A wheel has the usual tree, inside the Python package.
is_wheel = get_option('wheel')
if is_wheel
  package_python = import('python').find_installation(get_option('python'), pure: false)
endif
install_dirs = {}
foreach name : ['bindir', 'includedir', 'libdir']
  install_dirs += {
    name: is_wheel ? package_python.get_install_dir() / 'plugpu' / get_option(name) : get_option(name),
  }
endforeach
plugin_dir = install_dirs['libdir'] / 'plugpu'

# Sanitizer runtimes leave symbols for the executable to provide.
no_undefined = get_option('b_sanitize') == 'none' ? ['-Wl,-z,defs'] : []

# Targets that are installed in plugin_dir. The build tree gets the same layout, through links.
beside_core = []

subdir('core')
subdir('plugins')
subdir('tools/probe')

staged = []
foreach target : beside_core
  staged += custom_target(
    target.name() + '-link',
    input: target,
    output: target.name() + '.stamp',
    command: [files('scripts/link-into'), '@INPUT@', core_build_dir / 'plugpu', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach

subdir('tools')
subdir('packaging')
if is_wheel or get_option('python') != ''
  subdir('python')
endif

foreach part : ['examples', 'tests', 'benchmarks']
  wanted = get_option(part)
  if wanted == 'true' or (wanted == 'auto' and not meson.is_subproject())
    subdir(part)
  endif
endforeach
