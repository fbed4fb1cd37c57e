core_sources += files(
  'array.cpp',
  'backend.cpp',
  'device.cpp',
  'error.cpp',
  'event.cpp',
  'guard.cpp',
  'kernel.cpp',
  'memory.cpp',
  'stream.cpp',
  'version.cpp',
)

compact_sources += files(
  'dlpack.cpp',
  'graph.cpp',
  'library.cpp',
  'options.cpp',
  'random.cpp',
)
