suites += {
  'name': 'core',
  'sources': files(
    'allocator_property_test.cpp',
    'allocator_test.cpp',
    'cache_size_test.cpp',
    'growable_test.cpp',
    'pinned_range_test.cpp',
    'shared_memory_test.cpp',
  ),
}
suites += {'name': 'gpu', 'sources': files('capture_memory_test.cpp')}

snapshot_subject = executable(
  'snapshot-subject',
  'snapshot_subject.cpp',
  include_directories: test_include,
  dependencies: [plugpu_dep, threads_dep],
  override_options: test_options,
)
snapshot_example = is_variable('examples') ? [examples['memory_snapshot']] : []

test(
  'snapshots',
  python,
  args: files('snapshot_test.py'),
  env: python_env + stand_in_env + {
    'EXAMPLE': snapshot_example.length() > 0 ? snapshot_example[0].full_path() : '',
    'SUBJECT': snapshot_subject.full_path(),
  },
  depends: [snapshot_example, snapshot_subject, staged, stand_in_targets],
  protocol: 'tap',
  timeout: 300,
)
