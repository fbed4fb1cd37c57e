core_sources += files('failure.cpp', 'lock.cpp', 'trace.cpp')
