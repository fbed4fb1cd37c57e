# By name, for the tests.
examples = {}

# Their time is spent in the library, so optimizing them would only slow the build.
example_options = ['optimization=0']

foreach source : [
  'agree.cpp',
  'debug_kernel.cpp',
  'first_kernel.cpp',
  'forked_graph.cpp',
  'kernel_graph.cpp',
  'memory_snapshot.cpp',
  'pipeline.cpp',
  'runtimes/marian_backend.cpp',
  'runtimes/torch_front.cpp',
  'share.cpp',
  'tour.cpp',
]
  name = import('fs').stem(source)
  examples += {
    name: executable(name, source, dependencies: plugpu_dep, override_options: example_options),
  }
endforeach

examples += {
  'darknet_train': executable(
    'darknet_train',
    'runtimes/darknet/device.c',
    'runtimes/darknet/dropout.c',
    'runtimes/darknet/train.c',
    dependencies: [plugpu_dep, meson.get_compiler('c').find_library('m')],
  ),
}

subdir('mpi')
