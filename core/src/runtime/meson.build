fast_sources += files('event.cpp', 'event_pool.cpp')

compact_sources += files(
  'fence.cpp',
  'generator.cpp',
  'generator_format.cpp',
  'graph.cpp',
  'host_function.cpp',
  'host_pages.cpp',
  'library.cpp',
  'module.cpp',
  'options.cpp',
  'reaper.cpp',
  'relay.cpp',
  'retired.cpp',
  'stream.cpp',
  'stream_capture.cpp',
  'streams.cpp',
  'synchronize.cpp',
)
