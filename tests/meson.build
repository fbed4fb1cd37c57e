test_include = include_directories('.')

# For suites that are written in Python, over support/tap.py.
python = find_program('python3')
python_env = {'PYTHONPATH': meson.current_source_dir() / 'support', 'PYTHONDONTWRITEBYTECODE': '1'}

subdir('support')

# The folders mirror the sources, and a Catch2 program, or suite, gathers cases from several. Each
# folder appends its share to `suites`, as a dictionary with these keys:
#   name                                     the suite, which docs/testing.md describes
#   sources, dependencies, include, depends  lists
#   env                                      variables, such as the paths of what the cases need, with
#                                            '' for what this build leaves out
suites = []

subdir('stand_ins')
foreach name : ['CUDA', 'FORWARDER', 'ROCM5', 'ROCM6', 'ROCM7']
  stand_in_env = {'STANDIN_@0@_FOLDER'.format(name): ''} + stand_in_env
endforeach

subdir('abi')
subdir('core')
subdir('cpp')
subdir('modules')
subdir('sdk')
subdir('plugins')
subdir('kernels')
subdir('tools')
subdir('examples')
subdir('python')
subdir('packaging')
subdir('scripts')

suites += {
  'name': 'gpu',
  'sources': files('support/driver.cpp', 'support/simulator_test.cpp'),
  'include': [stand_in_include],
  'depends': stand_in_targets,
  'env': stand_in_env,
}

suite_names = []
foreach share : suites
  is_possible = share['name'] != 'gpu' or stand_in_targets.length() > 0
  if is_possible and share['name'] not in suite_names
    suite_names += share['name']
  endif
endforeach

foreach name : suite_names
  suite_sources = []
  suite_dependencies = [test_dep, plugpu_dep]
  suite_include = []
  suite_depends = [staged]
  suite_env = {}
  foreach share : suites
    if share['name'] == name
      suite_sources += share.get('sources', [])
      suite_dependencies += share.get('dependencies', [])
      suite_include += share.get('include', [])
      suite_depends += share.get('depends', [])
      suite_env += share.get('env', {})
    endif
  endforeach
  # The program reads this file itself, so it does the same when it is run directly.
  suite_lines = []
  foreach variable, value : suite_env
    suite_lines += variable + '=' + value
  endforeach
  configure_file(
    input: 'support/suite.env.in',
    output: 'test-@0@.env'.format(name),
    configuration: {'LINES': '\n'.join(suite_lines)},
  )
  test(
    name,
    executable(
      'test-' + name,
      suite_sources,
      include_directories: suite_include,
      dependencies: suite_dependencies,
      override_options: test_options,
    ),
    depends: suite_depends,
    protocol: 'tap',
    timeout: 900,
  )
endforeach
