cmake_minimum_required(VERSION 3.20)
project(app LANGUAGES CXX)

find_package(plugpu 1.1 REQUIRED)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE plugpu::plugpu)
plugpu_embed_kernels(app kernels answer.cu --target cpu --target source)
