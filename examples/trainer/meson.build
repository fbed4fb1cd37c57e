if not meson.can_run_host_binaries()
  subdir_done()
endif

trainer_kernels = custom_target(
  input: 'kernels.cu',
  output: 'trainer_kernels.h',
  depfile: 'trainer_kernels.d',
  command: [files('bundle-kernels'), plugpu_command, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
  depends: staged,
)

mpi_dep = dependency('mpi', language: 'c', include_type: 'system', required: false)
# It uses MPI's C API, and the C++ bindings would need a library of their own.
mpi_arguments = ['-DTRAINER_HAS_MPI', '-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX']

trainer = executable(
  'trainer',
  'trainer.cpp',
  trainer_kernels,
  cpp_args: mpi_dep.found() ? mpi_arguments : [],
  dependencies: [plugpu_dep, mpi_dep],
  override_options: example_options,
)
