if cxx.has_header('dlpack/dlpack.h')
  suites += {
    'name': 'dlpack',
    'sources': files(
      'dlpack_export_test.cpp',
      'dlpack_handles_test.cpp',
      'dlpack_import_test.cpp',
      'embedding_test.cpp',
    ),
    'env': stand_in_env + {'FAKE_FOLDER': fake_plugin_folder},
    'depends': stand_in_targets + [fake_plugin],
  }
endif
