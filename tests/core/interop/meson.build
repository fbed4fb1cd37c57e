if cxx.has_header('dlpack/dlpack.h')
  suites += {
    'name': 'dlpack',
    'sources': files(
      'dlpack_export_test.cpp',
      'dlpack_handles_test.cpp',
      'dlpack_import_test.cpp',
      'embedding_test.cpp',
    ),
    'env': stand_in_env + {'FAKE_FOLDER': fake_plugin_folder},
    'depends': stand_in_targets + [fake_plugin],
  }
endif

# Neither Python nor MPI is built with the sanitizer.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

# The first Python on the PATH may be a private one without NumPy.
numpy_python = python
has_numpy = ['-c', 'from numpy import from_dlpack']
if run_command(python, has_numpy, check: false).returncode() != 0
  numpy_python = find_program('/usr/bin/python3', required: false)
endif

example_env = python_env + {
  'PYTHONPATH': python_env['PYTHONPATH'] + ':' + meson.project_source_root() / 'examples/python',
}
python_suites = {'torch': python}
if numpy_python.found() and run_command(numpy_python, has_numpy, check: false).returncode() == 0
  python_suites += {'numpy': numpy_python}
endif
foreach name, interpreter : python_suites
  # Meson puts the folder of a library that a test depends on in LD_LIBRARY_PATH.
  test(
    'python-' + name,
    interpreter,
    args: files(name + '_test.py'),
    env: example_env,
    depends: [libplugpu, staged],
    protocol: 'tap',
    timeout: 900,
  )
endforeach
