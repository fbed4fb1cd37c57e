fast_sources += files(
  'copy.cpp',
  'event.cpp',
  'guard.cpp',
  'kernel.cpp',
  'memory.cpp',
  'stream.cpp',
)

compact_sources += files(
  'array.cpp',
  'backend.cpp',
  'device.cpp',
  'dlpack.cpp',
  'doctor.cpp',
  'error.cpp',
  'graph.cpp',
  'library.cpp',
  'memory_cache.cpp',
  'module.cpp',
  'options.cpp',
  'random.cpp',
  'selection.cpp',
  'settings.cpp',
  'version.cpp',
)
