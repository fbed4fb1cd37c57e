# <plugpu/x.hpp> would find a header in plugpu/ here first, so none has the name of a public one.
tools_include = include_directories('.')

# The command's time is spent in the library, so more optimization would only slow the build.
tools_options = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

subdir('conformance')
subdir('plugpu')
