suites += {'name': 'core', 'sources': files('collectives_test.cpp', 'generator_test.cpp', 'typed_draw_test.cpp')}
suites += {'name': 'gpu', 'sources': files('launch_test.cpp', 'library_test.cpp')}
suites += {'name': 'random', 'sources': files('draw_test.cpp')}
suites += {'name': 'core', 'sources': files('gemm_test.cpp')}
suites += {'name': 'gpu', 'sources': files('../model/collectives.cpp', 'mixed_collectives_test.cpp')}
