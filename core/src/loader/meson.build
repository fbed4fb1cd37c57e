core_sources += files('dispatch.cpp')
