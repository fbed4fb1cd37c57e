# The headers as version 1.0 installed them. These targets see no others, and must keep building.
frozen_include = include_directories('vendor/plugpu-1.0', is_system: true)
frozen_options = {'include_directories': frozen_include, 'override_options': test_options}

frozen_c_host = executable('frozen-c-host', 'host.c', link_with: libplugpu, kwargs: frozen_options)
frozen_cpp_host = executable(
  'frozen-cpp-host',
  'host.cpp',
  link_with: libplugpu,
  kwargs: frozen_options,
)
other_version_plugins = [
  shared_module(
    'plugpu-minimal',
    '../../examples/minimal_plugin/minimal.c',
    kwargs: plugin_options + frozen_options,
  ),
  shared_module(
    'plugpu-acme',
    '../../examples/sdk_plugin/acme.cpp',
    kwargs: plugin_options + frozen_options,
  ),
  shared_module(
    'plugpu-resized',
    'resized_plugin.c',
    include_directories: '../../examples/minimal_plugin',
    dependencies: headers_dep,
    kwargs: plugin_options,
  ),
]

shipped_plugins = [cpu_plugin.full_path(), fake_plugin.full_path()]
if have_cuda
  shipped_plugins += cuda_plugin.full_path()
endif
if have_opencl
  shipped_plugins += opencl_plugin.full_path()
endif
if have_hip
  shipped_plugins += hip_plugin.full_path()
endif

test(
  'abi-binaries',
  python,
  args: files('binaries_test.py'),
  env: python_env + {
    'CORE': libplugpu.full_path(),
    'CPP_HOST': frozen_cpp_host.full_path(),
    'C_HOST': frozen_c_host.full_path(),
    'PLUGINS': ':'.join(shipped_plugins),
    'PLUGIN_FOLDER': meson.current_build_dir(),
  },
  depends: [staged, fake_plugin, frozen_c_host, frozen_cpp_host, other_version_plugins],
  protocol: 'tap',
  timeout: 900,
)

# It uses nothing that the build makes, so a sanitized build would only repeat it.
if get_option('b_sanitize') == 'none'
  test(
    'abi-headers',
    python,
    args: files('headers_test.py'),
    env: python_env + {
      'CC': ' '.join(meson.get_compiler('c').cmd_array()),
      'CXX': ' '.join(cxx.cmd_array()),
    },
    protocol: 'tap',
    timeout: 900,
  )
endif
