find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE cubench_core GTest::gmock GTest::gtest_main "${RAPIDCHECK_LIBRARY}")
target_compile_definitions(unit_tests PRIVATE CUBENCH_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(unit_tests PRIVATE -O0) # compiling them takes far longer than running them
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <chrono> <boost/filesystem/operations.hpp>
                          <fmt/core.h>)
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
set_tests_properties(unit PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")

# Each script is one test, run in an empty folder of its own; cli/lib.sh has what they share.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" cli/*.sh gpu/*.sh)
list(REMOVE_ITEM scripts cli/lib.sh)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "\\.sh$" "" name "${script}")
  add_test(NAME "${name}" COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties("${name}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
                       ENVIRONMENT "CUBENCH_BUILD=${PROJECT_BINARY_DIR}")
  if(name MATCHES "^gpu/")
    set_tests_properties("${name}" PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()

# Needs clang; docs/development.md has the commands.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/fuzz.cpp)
target_link_libraries(fuzz PRIVATE cubench_core)
target_compile_definitions(fuzz PRIVATE CUBENCH_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
