core_sources += files('generator_format.cpp')
