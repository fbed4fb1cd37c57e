core_sources += files('fork.cpp')
