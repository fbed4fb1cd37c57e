simulated_rocm6 = shared_library(
  'amdhip64',
  cpp_args: '-DSTANDIN_HIP_VERSION=60342134',
  soversion: 6,
  kwargs: simulated_hip_options,
)

foreach name, version : {'hipblas': 2, 'hiprand': 1, 'hipsparse': 1, 'MIOpen': 1}
  stand_in_targets += shared_library(
    name,
    facade_source,
    cpp_args: '-DSTANDIN_ANCHOR=standin_control',
    link_with: simulated_rocm6,
    soversion: version,
  )
endforeach
stand_in_targets += simulated_rocm6
stand_in_folders += {'rocm6': meson.current_build_dir()}
