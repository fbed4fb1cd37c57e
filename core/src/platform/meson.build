compact_sources += files('fork.cpp', 'fork_delay.cpp', 'installation.cpp', 'workers.cpp')

trial_sources += files('files.cpp', 'limits.cpp')
