compact_sources += files(
  'failure.cpp',
  'lock.cpp',
  'log.cpp',
  'settings.cpp',
  'trace.cpp',
  'trace_file.cpp',
)

trial_sources += files('text.cpp')
