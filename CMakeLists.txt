cmake_minimum_required(VERSION 3.22)
project(cubench VERSION 0.3.0 LANGUAGES CXX
        DESCRIPTION "What happens to CUDA code when the compiler or its flags change")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

include(CTest)
include(deps/dependencies.cmake)
option(CUBENCH_WERROR "Treat the compiler's warnings as errors" OFF)
add_compile_options(-Wall -Wextra -Wshadow "$<$<BOOL:${CUBENCH_WERROR}>:-Werror>")
# Keeps the builder's folder out of the program, which travels in run folders.
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")

add_subdirectory(driver)
include(packaging/install.cmake)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
