# Run them with scripts/bench: see docs/performance.md.
bench_json_dep = dependency('nlohmann_json', required: false, include_type: 'system')
if get_option('b_sanitize') != 'none' or not bench_json_dep.found()
  summary('benchmarks', 'left out: they need nlohmann-json, and a build without sanitizers')
  subdir_done()
endif

bench_include = include_directories('.')
subdir('peers')

bench_first_device = executable('first-device', 'first_device.c', dependencies: plugpu_dep)
bench_replay = executable('replay', 'replay.cpp', dependencies: [plugpu_dep, bench_json_dep, fmt_dep])
bench_needs = [staged, bench_first_device, bench_replay]
bench_texts = {
  'BUILD': '@0@ @1@ -O@2@'.format(cxx.get_id(), cxx.version(), get_option('optimization')),
  'FIRST_DEVICE': bench_first_device.full_path(),
  'REPLAY': bench_replay.full_path(),
  'SOURCES': meson.current_source_dir(),
  'STRIPPED_CORE': meson.current_build_dir() / 'core.stripped',
}

strip = find_program('strip', required: false)
if strip.found()
  bench_needs += custom_target(
    input: libplugpu,
    output: 'core.stripped',
    command: [strip, '-o', '@OUTPUT@', '@INPUT@'],
  )
endif

if is_variable('hip_forwarder')
  bench_needs += hip_forwarder
  bench_texts += {'HIP_FORWARDER': hip_forwarder.full_path()}
endif

bench_arguments = []
foreach name, text : bench_texts
  bench_arguments += '-DPLUGPU_BENCH_@0@="@1@"'.format(name, text)
endforeach

bench_mpi_dep = dependency('ompi-c', include_type: 'system', required: false)
if bench_mpi_dep.found() and find_program('mpirun', required: false).found()
  bench_mpi = executable(
    'mpi-all-reduce',
    'peers/mpi_all_reduce.cpp',
    cpp_args: bench_arguments + '-DOMPI_SKIP_MPICXX',
    dependencies: [plugpu_dep, bench_mpi_dep, fmt_dep, dl_dep],
  )
  bench_needs += bench_mpi
  bench_arguments += '-DPLUGPU_BENCH_MPI_ALL_REDUCE="@0@"'.format(bench_mpi.full_path())
endif

if have_opencl
  bench_arguments += '-DPLUGPU_BENCH_OPENCL'
  bench_peers_dep = [bench_peers_dep, opencl_calls_dep]
endif

benchmarks = executable(
  'benchmarks',
  'all_reduce_rows.cpp',
  'allocator_rows.cpp',
  'backlog_rows.cpp',
  'call_rows.cpp',
  'copy_rows.cpp',
  'cpu_kernel_rows.cpp',
  'gemm_rows.cpp',
  'handoff_rows.cpp',
  'host_rows.cpp',
  'kernel_rows.cpp',
  'main.cpp',
  'memory_rows.cpp',
  'module_rows.cpp',
  'opencl_rows.cpp',
  'sampling.cpp',
  'scratch_cache.cpp',
  cpp_args: bench_arguments,
  dependencies: [plugpu_dep, bench_peers_dep, bench_json_dep, fmt_dep, threads_dep, dl_dep],
  # Whatever PyTorch happens to be installed must not be able to break or slow an ordinary build.
  build_by_default: not bench_has_torch,
)
alias_target('all-benchmarks', benchmarks, bench_needs)
