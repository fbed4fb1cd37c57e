test_include = include_directories('.')
subdir('support')

# For suites that are written in Python, over support/tap.py.
python = find_program('python3')
python_env = {'PYTHONPATH': meson.current_source_dir() / 'support', 'PYTHONDONTWRITEBYTECODE': '1'}

# Each folder appends its Catch2 programs to `suites`, as dictionaries with these keys:
#   name, sources                   required
#   dependencies, include, depends  lists
#   env                             variables for the program, such as the paths of what it needs
suites = []

subdir('stand_ins')
subdir('abi')
subdir('loader')
subdir('core')
subdir('cpp')
subdir('random')
subdir('plugins')
subdir('gpu')
subdir('vendor')
subdir('conformance')
subdir('tools')
subdir('examples')
subdir('interop')
subdir('packaging')

foreach suite : suites
  test(
    suite['name'],
    executable(
      'test-' + suite['name'],
      suite['sources'],
      include_directories: suite.get('include', []),
      dependencies: [test_dep, suite.get('dependencies', [plugpu_dep])],
      override_options: test_options,
    ),
    depends: [staged, suite.get('depends', [])],
    env: suite.get('env', {}),
    protocol: 'tap',
    timeout: 900,
  )
endforeach
