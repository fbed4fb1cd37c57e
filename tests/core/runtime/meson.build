suites += {
  'name': 'core',
  'sources': files(
    'coupling_test.cpp',
    'deferred_release_test.cpp',
    'event_pool_test.cpp',
    'host_function_test.cpp',
    'late_failure_test.cpp',
    'shared_event_test.cpp',
    'lost_work_test.cpp',
    'streams_test.cpp',
  ),
}
suites += {
  'name': 'gpu',
  'sources': files(
    'adoption_test.cpp',
    'capture_forks_test.cpp',
    'capture_test.cpp',
    'cross_backend_wait_test.cpp',
    'graph_update_test.cpp',
    'per_thread_stream_test.cpp',
  ),
}
