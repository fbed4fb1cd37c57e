core_sources += files('fork.cpp', 'workers.cpp')
