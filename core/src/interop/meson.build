compact_sources += files(
  'borrowed.cpp',
  'dlpack_device.cpp',
  'exported_tensor.cpp',
  'tensor_layout.cpp',
)
