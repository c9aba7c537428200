cmake_minimum_required(VERSION 3.18)
project(count LANGUAGES CXX CUDA)

add_library(kernels STATIC count.cu)
add_executable(count main.cpp)
target_link_libraries(count PRIVATE kernels)
