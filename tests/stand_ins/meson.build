# Stand-ins for the vendors' libraries: see docs/simulators.md. They are never installed.
#
#   stand_in_folders  the folder of each that was built: cuda, rocm5, rocm6, rocm7, forwarder
#   stand_in_targets  what a test that uses any of them depends on
#   stand_in_env      the same folders as variables, STANDIN_CUDA_FOLDER and so on
#   stand_in_include  for control.hpp
stand_in_folders = {}
stand_in_targets = []
stand_in_env = {}
stand_in_include = include_directories('.')

plugin_source_include = include_directories('../../plugins')
facade_source = files('facade.cpp')
stand_in_options = test_options + ['unity=on', 'unity_size=100']
# The plugins call a library of either vendor through one signature, with void* for its handles. A
# real library carries no types for UBSan to compare that with, so neither does a stand-in.
stand_in_arguments = cxx.get_id() == 'clang' ? ['-fno-sanitize=function'] : []

if cuda_headers_dep.found() or hip_headers_dep.found()
  subdir('simulator')
endif
if cuda_headers_dep.found()
  subdir('cuda')
endif
if hip_headers_dep.found()
  subdir('hip')
endif
if cuda_headers_dep.found() and hip_headers_dep.found()
  subdir('forwarder')
endif

foreach name, folder : stand_in_folders
  stand_in_env += {'STANDIN_@0@_FOLDER'.format(name.to_upper()): folder}
endforeach

if stand_in_targets.length() > 0
  alias_target('stand-ins', stand_in_targets)
  # Meson puts the folder of each library that a test depends on into LD_LIBRARY_PATH, where a
  # stand-in would hide the real driver. So tests depend on a stamp instead.
  stand_in_targets = [
    custom_target(
      output: 'stand-ins.stamp',
      command: ['touch', '@OUTPUT@'],
      depends: stand_in_targets,
    ),
  ]
endif

if have_opencl
  subdir('opencl')
endif
