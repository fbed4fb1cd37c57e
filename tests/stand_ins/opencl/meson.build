opencl_icd = shared_module(
  'hollow-icd',
  'icd.c',
  dependencies: opencl_headers_dep,
  override_options: test_options,
)
opencl_layer = shared_module(
  'traits-layer',
  'layer.cpp',
  dependencies: opencl_headers_dep,
  override_options: test_options,
)
