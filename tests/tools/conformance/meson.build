# The conformance cases of tools/conformance, run by `plugpu check` on every backend that we have.

fake_on_path = {'PLUGPU_PLUGIN_PATH': fake_plugin_folder}
simulated_checks = {
  'cpu': {'args': ['cpu'], 'env': {'PLUGPU_CPU_DEVICES': '1'}},
  'cpu-several': {
    'args': ['cpu:1', '--peer', 'fake:0'],
    'env': fake_on_path + {'PLUGPU_CPU_DEVICES': '3'},
  },
  'fake': {'args': [fake_plugin], 'env': {'PLUGPU_FAKE_DEVICES': '2'}},
  # Streams that can be held back, so that the order of all the core's fallbacks is checked.
  'fake-fallbacks': {
    'args': [fake_plugin],
    'env': {
      'PLUGPU_FAKE_DEVICES': '2',
      'PLUGPU_FAKE_DISABLE': 'counter,event_elapsed,exchange_device,fill,interop,library,peer_copy,pinning,random,reduce,seed,strided_copy',
    },
  },
  'fake-portable': {
    'args': [fake_plugin],
    'env': {'PLUGPU_FAKE_DEVICES': '2', 'PLUGPU_FAKE_PORTABLE': '1'},
  },
}
hardware_checks = {}

if 'cuda' in stand_in_folders
  simulated_checks += {
    'cuda-simulated': {'args': ['cuda:1'], 'env': {'LD_LIBRARY_PATH': stand_in_folders['cuda']}},
  }
  hardware_checks += {'cuda-hardware': {'args': ['cuda'], 'env': {}}}
endif
if 'rocm5' in stand_in_folders
  both_vendors = 'cuda' in stand_in_folders
  simulated_checks += {
    'hip-simulated-rocm5': {'args': ['hip:1'], 'env': {'LD_LIBRARY_PATH': stand_in_folders['rocm5']}},
    'hip-simulated-rocm7': {
      'args': ['hip:1', '--peer', 'cpu:0'],
      'env': {'LD_LIBRARY_PATH': stand_in_folders['rocm7'], 'STANDIN_HIP_QUEUES': '4'},
    },
    'hip-simulated-rocm6': {
      'args': ['hip', '--peer', both_vendors ? 'cuda:1' : 'cpu:0'],
      'env': {
        'LD_LIBRARY_PATH': stand_in_folders['rocm6'] + (both_vendors ? ':' + stand_in_folders['cuda'] : ''),
        'STANDIN_HIP_QUEUES': '4',
      },
    },
  }
  hardware_checks += {'hip-hardware': {'args': ['hip'], 'env': {}}}
endif
if 'forwarder' in stand_in_folders
  hardware_checks += {
    'hip-forwarded': {
      'args': ['hip', '--peer', 'cuda:0'],
      'env': {'LD_LIBRARY_PATH': stand_in_folders['forwarder']},
    },
  }
endif
if have_opencl
  # On the machine's own drivers, which in CI is PoCL.
  two_devices = pocl_env + {'POCL_DEVICES': 'pthread pthread'}
  no_clblast = ['opencl', '--skip', 'libraries:', '--jobs', '2', '--timeout', '300']
  if get_option('b_sanitize') != 'none'
    # Their time goes into compiling kernels, which no sanitizer watches.
    no_clblast += ['--skip', 'random:', '--skip', 'reductions:']
  endif
  hardware_checks += {
    'opencl': {'args': no_clblast, 'env': two_devices},
    'opencl-cl-mem': {'args': no_clblast, 'env': two_devices + {'PLUGPU_OPENCL_MEMORY': 'cl_mem'}},
    # PoCL takes 11 s for each of CLBlast's four programs, and 3 s unoptimized. These need one.
    'opencl-clblast': {
      'args': ['opencl', '--case', 'gemm happens in stream order', '--case', 'each handle has'],
      'env': pocl_env + {'POCL_EXTRA_BUILD_FLAGS': '-cl-opt-disable'},
    },
  }
endif

# For an emulator.
patience = meson.is_cross_build() ? ['--timeout', '900'] : []

foreach name, check : simulated_checks + hardware_checks
  needs_hardware = name in hardware_checks
  test(
    'conformance-' + name,
    needs_hardware ? find_program('check-if-present') : plugpu_command,
    args: (needs_hardware ? [plugpu_command] : ['check', '--tap']) + check['args'] + patience,
    env: check['env'] + {'XDG_CACHE_HOME': meson.current_build_dir() / 'cache' / name},
    depends: [staged, fake_plugin, stand_in_targets],
    protocol: 'tap',
    suite: 'conformance',
    timeout: 900,
  )
endforeach
