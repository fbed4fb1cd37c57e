cmake_minimum_required(VERSION 3.20)
project(host LANGUAGES CXX)

find_package(plugpu 1.1 REQUIRED)
add_executable(host host.cpp)
target_link_libraries(host PRIVATE plugpu::plugpu)
plugpu_embed_kernels(host kernels answer.cu --target cpu --target source)
