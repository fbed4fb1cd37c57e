core_sources += files('failure.cpp', 'lock.cpp')
core_sources += files('log.cpp', 'settings.cpp', 'text.cpp', 'trace.cpp', 'trace_file.cpp')
