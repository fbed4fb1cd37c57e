suites += {'name': 'core', 'sources': files('copy_test.cpp', 'strided_copy_test.cpp')}
