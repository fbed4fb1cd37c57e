compact_sources += files(
  'answers.cpp',
  'candidates.cpp',
  'device_text.cpp',
  'dispatch.cpp',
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
  'registry.cpp',
  'search_path.cpp',
  'selection.cpp',
)

trial_sources += files('extensions.cpp', 'plugin_open.cpp')
