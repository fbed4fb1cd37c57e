simulated_cuda = shared_library(
  'cuda',
  'attributes.cpp',
  'contexts.cpp',
  'driver.cpp',
  'libraries.cpp',
  'nvml.cpp',
  dependencies: [simulator_dep, cuda_headers_dep],
  link_whole: [simulator, simulator_arithmetic],
  gnu_symbol_visibility: 'inlineshidden',
  override_options: stand_in_options,
  soversion: 1,
)

foreach name, version : {
  'cublas': cuda_version / 1000,
  'cudnn': 9,
  'curand': 10,
  'cusparse': 12,
  'nvidia-ml': 1,
  'nvrtc': cuda_version / 1000,
}
  stand_in_targets += shared_library(
    name,
    facade_source,
    cpp_args: '-DSTANDIN_ANCHOR=standin_control',
    link_with: simulated_cuda,
    soversion: version,
  )
endforeach
stand_in_targets += simulated_cuda
stand_in_folders += {'cuda': meson.current_build_dir()}
