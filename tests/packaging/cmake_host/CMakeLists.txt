cmake_minimum_required(VERSION 3.16)
project(host LANGUAGES CXX)

find_package(plugpu 1.0 REQUIRED)
add_executable(agree agree.cpp)
target_link_libraries(agree PRIVATE plugpu::plugpu)
