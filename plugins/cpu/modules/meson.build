# Linked in, so that an installation runs on a machine without Boost.
boost_context_dep = cxx.find_library(
  'boost_context',
  static: true,
  has_headers: 'boost/context/detail/fcontext.hpp',
)

# A wait must end in a jump to be fast, which takes an optimizer and no exception handler. And
# sanitizers would lose track of frames that switch stacks.
cpu_fibers = static_library(
  'cpu-fibers',
  'block_runner.cpp',
  'fiber_stacks.cpp',
  cpp_args: ['-fno-exceptions', '-fno-sanitize=all', '-fno-stack-protector'],
  include_directories: include_directories('..'),
  dependencies: [headers_dep, boost_context_dep],
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['optimization=2'],
  pic: true,
)

cpu_modules = static_library(
  'cpu-modules',
  'build.cpp',
  'compiler_options.cpp',
  'elf_file.cpp',
  'image.cpp',
  'janitor.cpp',
  'launch.cpp',
  'loaded_module.cpp',
  'modules.cpp',
  'shared_memory_guard.cpp',
  'shared_object.cpp',
  'survey.cpp',
  'system_compiler.cpp',
  'table_source.cpp',
  'target.cpp',
  'thread_locals.cpp',
  'work_folder.cpp',
  '../../cuda_hip/fork_and_exit_delay.cpp',
  '../../cuda_hip/image_records.cpp',
  cpp_args: '-DPLUGPU_CPU_FAMILY="@0@"'.format(host_machine.cpu_family()),
  include_directories: [include_directories('../..'), core_include],
  link_with: cpu_fibers,
  dependencies: host_backend_dep,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)
