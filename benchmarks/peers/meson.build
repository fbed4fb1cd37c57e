# Sets bench_peers_dep and bench_has_torch. A peer that is not installed is left out.
peer_arguments = []
peer_deps = [headers_dep, dl_dep, threads_dep]

peer_has_cuda = have_cuda
if have_cuda
  peer_cuda_deps = [cuda_headers_dep]
  foreach name, header : {'cudart': 'cuda_runtime_api.h', 'curand': 'curand.h', 'cublas': 'cublas_v2.h'}
    peer_cuda_deps += cxx.find_library(
      name,
      dirs: [cuda_root / 'lib64', cuda_root / 'lib'],
      has_headers: header,
      header_dependencies: cuda_headers_dep,
      required: false,
    )
    peer_has_cuda = peer_has_cuda and peer_cuda_deps[-1].found()
  endforeach
endif
if peer_has_cuda
  peer_arguments += '-DPLUGPU_BENCH_CUDA'
  peer_deps += peer_cuda_deps
endif

# Before 2.7, PyTorch's wheels use the old ABI of std::string.
torch_found = run_command(find_program('python3'), files('find_torch.py'), check: false)
torch_facts = torch_found.stdout().strip().split('\n')
bench_has_torch = torch_found.returncode() == 0 and torch_facts[-1].version_compare('>=2.7')
if bench_has_torch
  torch_folder = torch_facts[0]
  torch_libraries = ['-lc10', '-ltorch_cpu']
  peer_arguments += [
    '-isystem' + torch_folder / 'include',
    '-DPLUGPU_BENCH_TORCH="@0@"'.format(torch_facts[-1]),
  ]
  if peer_has_cuda and import('fs').exists(torch_folder / 'lib/libc10_cuda.so')
    peer_arguments += '-DPLUGPU_BENCH_TORCH_CUDA'
    torch_libraries += ['-lc10_cuda', '-ltorch_cuda']
  endif
  # Their kernels and guards register themselves on loading, so the linker sees no need for them.
  peer_deps += declare_dependency(
    link_args: [
      '-L' + torch_folder / 'lib',
      '-Wl,-rpath,' + torch_folder / 'lib',
      '-Wl,--push-state,--no-as-needed,@0@,--pop-state'.format(','.join(torch_libraries)),
      '-Wl,--allow-shlib-undefined',
    ],
  )
endif

peer_openmp = static_library(
  'bench-openmp',
  'openmp.cpp',
  include_directories: bench_include,
  dependencies: dependency('openmp', language: 'cpp', required: false),
  override_options: ['optimization=3'],
  build_by_default: false,
)

bench_peers_dep = declare_dependency(
  link_with: static_library(
    'bench-peers',
    'cuda.cpp',
    'torch.cpp',
    link_with: peer_openmp,
    cpp_args: peer_arguments,
    include_directories: bench_include,
    dependencies: peer_deps,
    build_by_default: false,
  ),
)
