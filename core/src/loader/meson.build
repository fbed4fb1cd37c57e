core_sources += files('answers.cpp', 'dispatch.cpp', 'registry.cpp')

# The rest runs once in a process or waits for the kernel, so it is optimized for size.
cold_library = {
  'include_directories': core_include,
  'dependencies': [headers_dep, fmt_dep, threads_dep, dl_dep],
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
  'override_options': get_option('optimization') in ['2', '3'] ? ['optimization=s'] : [],
}

# What plugpu-probe has in common with the core.
trial_library = static_library(
  'trial',
  '../base/text.cpp',
  '../platform/files.cpp',
  '../platform/limits.cpp',
  'extensions.cpp',
  'plugin_open.cpp',
  kwargs: cold_library,
)

setup_library = static_library(
  'setup',
  '../api/doctor.cpp',
  '../api/selection.cpp',
  '../api/settings.cpp',
  '../base/log.cpp',
  '../base/settings.cpp',
  '../base/trace_file.cpp',
  '../platform/fork_delay.cpp',
  '../platform/installation.cpp',
  'candidates.cpp',
  'device_text.cpp',
  'doctor.cpp',
  'elf_check.cpp',
  'file_check.cpp',
  'first_use.cpp',
  'host_table.cpp',
  'loading.cpp',
  'names.cpp',
  'policy.cpp',
  'probe.cpp',
  'probe_process.cpp',
  'search_path.cpp',
  'selection.cpp',
  kwargs: cold_library,
)
