# The table of an ICD names every call that there has ever been.
opencl_icd = shared_module(
  'hollow-icd',
  'icd.c',
  c_args: '-Wno-deprecated-declarations',
  dependencies: opencl_headers_dep,
  override_options: test_options,
)
opencl_layer = shared_module(
  'traits-layer',
  'layer.cpp',
  cpp_args: '-Wno-deprecated-declarations',
  dependencies: opencl_headers_dep,
  override_options: test_options,
)
