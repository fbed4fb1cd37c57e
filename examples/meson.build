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
  'runtimes/ggml_backend.cpp',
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
  'darknet_layer': executable(
    'darknet_layer',
    'runtimes/darknet/device.c',
    'runtimes/darknet/layer.c',
    dependencies: plugpu_dep,
  ),
}

if have_cuda
  nccl_dep = cxx.find_library(
    'nccl',
    dirs: [cuda_root / 'lib64', cuda_root / 'lib'],
    has_headers: 'nccl.h',
    header_dependencies: cuda_headers_dep,
    required: false,
  )
  if nccl_dep.found()
    examples += {
      'with_nccl': executable(
        'with_nccl',
        'with_nccl.cpp',
        dependencies: [plugpu_dep, cuda_headers_dep, nccl_dep],
        override_options: example_options,
      ),
    }
  endif
endif

subdir('trainer')
