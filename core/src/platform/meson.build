core_sources += files('fork.cpp', 'workers.cpp')
core_sources += files('files.cpp', 'fork_delay.cpp', 'installation.cpp', 'limits.cpp')
