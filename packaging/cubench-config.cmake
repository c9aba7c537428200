# find_package(cubench) gives cubench::harness: <cubench/harness.cuh>, its runtime and its main. The runtime is
# a CUDA source that joins the target, so it is built by that project's toolchain.
find_path(cubench_BENCHMARK_INCLUDE benchmark/benchmark.h HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../include")
find_library(cubench_BENCHMARK_LIBRARY benchmark HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../lib")
if(NOT cubench_BENCHMARK_INCLUDE OR NOT cubench_BENCHMARK_LIBRARY)
  set(cubench_FOUND FALSE)
  set(cubench_NOT_FOUND_MESSAGE "cubench's harness needs Google Benchmark (Debian: libbenchmark-dev)")
  return()
endif()

if(NOT TARGET cubench::harness)
  get_filename_component(cubench_HARNESS_DIR "${CMAKE_CURRENT_LIST_DIR}/../../cubench/benchmarks/harness" REALPATH)
  add_library(cubench::harness INTERFACE IMPORTED)
  set_target_properties(cubench::harness PROPERTIES
    INTERFACE_SOURCES "${cubench_HARNESS_DIR}/runtime.cu"
    INTERFACE_INCLUDE_DIRECTORIES "${cubench_HARNESS_DIR}/include;${cubench_BENCHMARK_INCLUDE}"
    INTERFACE_COMPILE_FEATURES cuda_std_17
    INTERFACE_LINK_LIBRARIES "${cubench_BENCHMARK_LIBRARY};${CMAKE_DL_LIBS}")
endif()
