simulated_rocm5 = shared_library(
  'amdhip64',
  cpp_args: '-DSTANDIN_HIP_VERSION=50221153',
  soversion: 5,
  kwargs: simulated_hip_options,
)

foreach name, version : {'hipblas': 0, 'hiprand': 1, 'hipsparse': 0, 'MIOpen': 1}
  stand_in_targets += shared_library(
    name,
    facade_source,
    cpp_args: '-DSTANDIN_ANCHOR=standin_control',
    link_with: simulated_rocm5,
    soversion: version,
  )
endforeach
stand_in_targets += simulated_rocm5
stand_in_folders += {'rocm5': meson.current_build_dir()}
