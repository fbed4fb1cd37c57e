cmake_minimum_required(VERSION 3.19)
project(host LANGUAGES C)

foreach(unsuitable 0.9 1.999 2 0.1...<1)
  find_package(plugpu ${unsuitable} QUIET)
  if(plugpu_FOUND)
    message(FATAL_ERROR "plugpu ${plugpu_VERSION} was taken for ${unsuitable}")
  endif()
endforeach()

find_package(plugpu 1...<2 REQUIRED)
find_package(plugpu ${EXPECTED_VERSION} EXACT REQUIRED)
add_executable(version version.c)
target_link_libraries(version PRIVATE plugpu::plugpu)
