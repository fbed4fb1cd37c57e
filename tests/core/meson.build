suites += {'name': 'core', 'sources': files('error_test.cpp')}
