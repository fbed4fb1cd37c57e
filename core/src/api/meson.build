core_sources += files('error.cpp')
core_sources += files('backend.cpp', 'doctor.cpp', 'selection.cpp', 'settings.cpp', 'version.cpp')
