if not is_variable('examples')
  subdir_done()
endif

example_targets = []
foreach name, target : examples
  example_targets += target
endforeach

# A sanitized library cannot be loaded into a Java machine.
jna_jar = '/usr/share/java/jna.jar'
can_run_java = get_option('b_sanitize') == 'none' and import('fs').is_file(jna_jar)

test(
  'examples',
  python,
  args: files('examples_test.py'),
  env: python_env + stand_in_env + {
    'COMMAND': plugpu_command.full_path(),
    'CORE_FOLDER': core_build_dir,
    'EXAMPLES_FOLDER': meson.project_build_root() / 'examples',
    'FAKE_PLUGIN_FOLDER': fake_plugin_folder,
    'JAVA_PROBE': meson.project_source_root() / 'examples/runtimes/DeviceProbe.java',
    'JNA_JAR': can_run_java ? jna_jar : '',
    'WITH_NCCL': 'with_nccl' in examples ? examples['with_nccl'].full_path() : '',
    'WRONG_PLUGIN': wrong_plugin.full_path(),
  },
  depends: [example_targets, fake_plugin, plugpu_command, staged, stand_in_targets, wrong_plugin],
  protocol: 'tap',
  timeout: 900,
)

test(
  'debug-kernel',
  python,
  args: files('debug_kernel_test.py'),
  env: python_env + {
    'PROGRAM': examples['debug_kernel'].full_path(),
    'SANITIZERS': '@0@'.format(get_option('b_sanitize')),
    'SOURCE': meson.project_source_root() / 'examples/debug_kernel.cu',
  },
  depends: [examples['debug_kernel'], staged],
  protocol: 'tap',
  timeout: 900,
)

if is_variable('trainer')
  test(
    'trainer',
    python,
    args: files('trainer_test.py'),
    env: python_env + stand_in_env + {
      'COMMAND': plugpu_command.full_path(),
      'TRAINER': trainer.full_path(),
      'TRAINER_WITH_MPI': mpi_dep.found() ? trainer.full_path() : '',
    },
    depends: [plugpu_command, staged, stand_in_targets, trainer],
    protocol: 'tap',
    timeout: 900,
  )
endif
