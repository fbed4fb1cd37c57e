old_graphs_plugin = shared_module(
  'plugpu-oldgraphs',
  'old_graphs_plugin.c',
  dependencies: dl_dep,
  kwargs: plugin_options + frozen_options['1.0'],
)

suites += {
  'name': 'core',
  'depends': [old_graphs_plugin],
  'env': {'CPU_PLUGIN': cpu_plugin.full_path(), 'OLD_GRAPHS_FOLDER': meson.current_build_dir()},
  'sources': files(
    'capture_in_child_test.cpp',
    'coupling_test.cpp',
    'deferred_release_test.cpp',
    'event_pool_test.cpp',
    'host_function_test.cpp',
    'late_failure_test.cpp',
    'shared_event_test.cpp',
    'lost_work_test.cpp',
    'old_graphs_test.cpp',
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
