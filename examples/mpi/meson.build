mpi_dep = dependency('mpi', language: 'c', include_type: 'system', required: false)
if mpi_dep.found()
  monte_carlo = executable(
    'monte-carlo',
    'monte_carlo.cpp',
    # The example uses MPI's C API, and the C++ bindings would need a library of their own.
    cpp_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'],
    dependencies: [plugpu_dep, mpi_dep],
  )
endif
