fast_sources += files(
  'allocator.cpp',
  'arena.cpp',
  'blocks.cpp',
  'copy.cpp',
  'launch.cpp',
  'segment_map.cpp',
  'use.cpp',
)

compact_sources += files(
  'bridge.cpp',
  'draw.cpp',
  'fill.cpp',
  'gemm.cpp',
  'hold.cpp',
  'lane.cpp',
  'pool.cpp',
  'pool_growth.cpp',
  'reduce.cpp',
  'staged_copy.cpp',
)
