core_sources += files(
  'answers.cpp',
  'candidates.cpp',
  'device_text.cpp',
  'dispatch.cpp',
  'doctor.cpp',
  'elf_check.cpp',
  'extensions.cpp',
  'file_check.cpp',
  'first_use.cpp',
  'host_table.cpp',
  'loading.cpp',
  'names.cpp',
  'plugin_open.cpp',
  'policy.cpp',
  'probe.cpp',
  'probe_process.cpp',
  'registry.cpp',
  'search_path.cpp',
  'selection.cpp',
)

# What plugpu-probe has in common with the core.
probe_shared_sources = files(
  '../base/failure.cpp',
  '../base/text.cpp',
  '../platform/files.cpp',
  '../platform/limits.cpp',
  'extensions.cpp',
  'plugin_open.cpp',
)
