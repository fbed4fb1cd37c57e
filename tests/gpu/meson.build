if stand_in_targets.length() > 0
  suites += {
    'name': 'gpu',
    'sources': files(
      'availability_test.cpp',
      'capture_test.cpp',
      'cross_vendor_test.cpp',
      'current_device_test.cpp',
      'driver.cpp',
      'fault_sweep_test.cpp',
      'forwarder_test.cpp',
      'library_test.cpp',
      'life_cycle_test.cpp',
      'memory_test.cpp',
      'mixed_machine_test.cpp',
      'selection_test.cpp',
      'simulator_test.cpp',
    ),
    'include': stand_in_include,
    'depends': stand_in_targets,
    'env': stand_in_env,
  }
endif
