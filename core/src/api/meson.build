core_sources += files('error.cpp')
core_sources += files('backend.cpp', 'selection.cpp', 'settings.cpp', 'version.cpp')
