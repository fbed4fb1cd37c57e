headers_dep = declare_dependency(include_directories: include_directories('include'))
core_include = include_directories('src')
core_build_dir = meson.current_build_dir()

fast_sources = []  # What runs in nanoseconds.
compact_sources = []  # What spends its time in a driver or the kernel: optimized for size.
trial_sources = []  # Likewise, and shared with plugpu-probe.
subdir('src/base')
subdir('src/platform')
subdir('src/loader')
subdir('src/runtime')
subdir('src/memory')
subdir('src/interop')
subdir('src/api')

# A section for each function lets the linker drop those that were inlined into all their callers.
core_args = cxx.get_supported_arguments('-ffunction-sections', '-fdata-sections', '-fno-plt')

cold_library = {
  'cpp_args': core_args,
  'include_directories': core_include,
  'dependencies': [headers_dep, fmt_dep, threads_dep, dl_dep],
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
  'override_options': get_option('optimization') in ['2', '3'] ? ['optimization=s'] : [],
}

# Most of its functions have one caller, which only link-time optimization can know.
whole_program = []
if cxx.get_id() == 'gcc' and get_option('optimization') in ['2', '3']
  whole_program = ['-flto', '-flto-partition=one'] + cxx.get_supported_arguments('-Oz')
endif
compact_library = static_library(
  'compact',
  compact_sources,
  kwargs: cold_library + {'cpp_args': core_args + whole_program},
)
trial_library = static_library('trial', trial_sources, kwargs: cold_library)

packed_relocations = []
if cxx.get_define('__GLIBC_MINOR__', prefix: '#include <features.h>').version_compare('>=36')
  packed_relocations = cxx.get_supported_link_arguments('-Wl,-z,pack-relative-relocs')
endif

core_exports = meson.current_source_dir() / 'exports.map'
libplugpu = shared_library(
  'plugpu',
  fast_sources,
  cpp_args: core_args + cxx.get_supported_arguments(
    '-fno-align-jumps',
    '-fno-align-loops',
    '-fno-inline-functions',  # What must be inlined says so.
    # Moving a function's error paths into a second function costs it a second unwind table.
    '-fno-reorder-blocks-and-partition',
  ),
  link_whole: [compact_library, trial_library],
  include_directories: core_include,
  dependencies: [headers_dep, fmt_dep, threads_dep, dl_dep],
  gnu_symbol_visibility: 'inlineshidden',
  # The core has no loops worth unrolling, so level 3 would only make it larger.
  override_options: get_option('optimization') == '3' ? ['optimization=2'] : [],
  # nodelete: our threads and exit handlers must outlive a host module that is closed.
  link_args: [
    '-Wl,--version-script=' + core_exports,
    '-Wl,-z,nodelete',
    '-Wl,--gc-sections',
    no_undefined,
    packed_relocations,
    whole_program,
  ],
  link_depends: core_exports,
  version: meson.project_version(),
  soversion: 1,
  install: true,
)

plugpu_dep = declare_dependency(link_with: libplugpu, dependencies: headers_dep)
install_subdir('include/plugpu', install_dir: get_option('includedir'))
