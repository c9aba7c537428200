file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$")
include(report/page/embed.cmake)
add_library(cubench_core STATIC ${sources})
target_include_directories(cubench_core PUBLIC . PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
# For replay/terms.hpp and replay/values.hpp, which the tracer uses too.
target_include_directories(cubench_core PUBLIC ../benchmarks/harness)
target_link_libraries(cubench_core PUBLIC cubench_dependencies)
target_compile_definitions(cubench_core PRIVATE CUBENCH_VERSION="${PROJECT_VERSION}"
  CUBENCH_CONDA_PROGRAMS="${conda_programs}"
  CUBENCH_BENCHMARK_INCLUDE="${FOLDER_OF_benchmark_benchmark_h}"
  CUBENCH_BENCHMARK_LIBRARIES="${GOOGLE_BENCHMARK_LIBRARY_FOLDER}")
target_precompile_headers(cubench_core PRIVATE <algorithm> <array> <chrono> <functional> <map> <memory> <mutex>
  <optional> <set> <string> <thread> <unordered_map> <vector> <boost/filesystem/operations.hpp> <fmt/core.h>)
set_source_files_properties(base/format.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_executable(cubench cli/main.cpp)
target_link_libraries(cubench PRIVATE cubench_core)
# It stands in for ptxas and nvcc, so it must start whatever LD_LIBRARY_PATH a build has, and quickly.
target_link_options(cubench PRIVATE "$<$<CONFIG:Release>:-s;-static-libstdc++;-static-libgcc>")

# The build folder is laid out like an installation.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/cubench")
foreach(folder benchmarks redirect toolchains)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/share/cubench/${folder}" SYMBOLIC)
endforeach()
