# A sanitized library needs a sanitized host, and these tests are about the files anyway.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

foreach name : ['installed', 'source']
  test(
    'packaging-' + name,
    python,
    args: files(name + '_test.py'),
    env: python_env + {
      'BUILD_DIR': meson.global_build_root(),
      'PACKAGE_PYTHON': get_option('python'),
      'PREFIX': get_option('prefix'),
      'VERSION': meson.project_version(),
    },
    # The first installs everything.
    depends: [staged, plugpu_command],
    suite: 'packaging',
    protocol: 'tap',
    # They are the slowest, so they start first.
    priority: 1,
    timeout: 1800,
  )
endforeach
