# Each release has its headers in vendor/, and two programs in programs/. Neither ever changes.
other_versions = []
frozen_options = {}
foreach release : ['1.0', '1.1']
  # As that release installed them. These targets see no others.
  frozen = {
    'include_directories': include_directories('vendor/plugpu-' + release, is_system: true),
    'override_options': test_options,
  }
  frozen_options += {release: frozen}
  present = {'dependencies': headers_dep, 'override_options': test_options}
  foreach language : ['c', 'cpp']
    foreach headers, options : {'frozen': frozen, 'present': present}
      other_versions += executable(
        '-'.join('program', release, language, headers),
        'programs/version_@0@.@1@'.format(release.underscorify(), language),
        link_with: libplugpu,
        kwargs: options,
      )
    endforeach
  endforeach
  foreach name, source : {'minimal': 'minimal_plugin/minimal.c', 'acme': 'sdk_plugin/acme.cpp'}
    other_versions += shared_module(
      '-'.join(name, release),
      '../../examples' / source,
      kwargs: plugin_options + frozen,
    )
  endforeach
endforeach
other_versions += shared_module(
  'plugpu-resized',
  'resized_plugin.c',
  include_directories: '../../examples/minimal_plugin',
  dependencies: headers_dep,
  kwargs: plugin_options,
)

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
    'PLUGINS': ':'.join(shipped_plugins),
    'OTHER_VERSIONS': meson.current_build_dir(),
  },
  depends: [staged, fake_plugin, other_versions],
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
