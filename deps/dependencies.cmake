# Finds the libraries of debian.txt or conda-forge.txt, as the target cubench_dependencies. Debian's are all
# headers or static archives, so that the driver runs on a GPU host that has only the C and C++ runtimes.
find_package(Threads REQUIRED)
add_library(cubench_dependencies INTERFACE)
get_filename_component(compiler_folder "${CMAKE_CXX_COMPILER}" DIRECTORY)
if(EXISTS "${compiler_folder}/../conda-meta")
  set(conda_programs "${compiler_folder}")
  # conda-forge has some only as shared libraries. A run folder carries those beside its copy of the driver.
  target_link_options(cubench_dependencies INTERFACE "LINKER:--disable-new-dtags,-rpath,$ORIGIN/lib/driver")
else()
  set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS filesystem)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json 3.10 CONFIG REQUIRED)

target_link_libraries(cubench_dependencies INTERFACE Boost::filesystem CLI11::CLI11
                      nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

foreach(header fmt/core.h toml++/toml.h xxhash.h utf8proc.h gelf.h benchmark/benchmark.h)
  string(MAKE_C_IDENTIFIER "FOLDER_OF_${header}" folder)
  find_path(${folder} ${header} REQUIRED)
  target_include_directories(cubench_dependencies SYSTEM INTERFACE "${${folder}}")
endforeach()

set(archives utf8proc elf z)
if(Boost_VERSION VERSION_LESS 1.76) # later ones have Boost.Regex in headers
  list(APPEND archives boost_regex)
endif()
foreach(name IN LISTS archives)
  find_library(ARCHIVE_${name} NAMES lib${name}.a ${name} NAMES_PER_DIR REQUIRED)
  target_link_libraries(cubench_dependencies INTERFACE "${ARCHIVE_${name}}")
endforeach()
find_library(ARCHIVE_zstd NAMES libzstd.a zstd NAMES_PER_DIR) # libelf needs it from 0.189 on
if(ARCHIVE_zstd)
  target_link_libraries(cubench_dependencies INTERFACE "${ARCHIVE_zstd}")
endif()

# Benchmarks link Google Benchmark when cubench builds them; the driver only needs to know where it is.
find_library(GOOGLE_BENCHMARK_LIBRARY benchmark REQUIRED)
get_filename_component(GOOGLE_BENCHMARK_LIBRARY_FOLDER "${GOOGLE_BENCHMARK_LIBRARY}" DIRECTORY)
