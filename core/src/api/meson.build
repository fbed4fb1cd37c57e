core_sources += files('error.cpp')
