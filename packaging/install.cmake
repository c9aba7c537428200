# What `cmake --install` and `cpack` deliver. The folders are fixed, because the program finds its data in
# ../share/cubench wherever the tree is moved.
include(CMakePackageConfigHelpers)

if(conda_programs)
  # Else CMake pads the RPATH with empty entries, which mean the current folder.
  set_target_properties(cubench PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
endif()
if(conda_programs AND NOT DEFINED ENV{CONDA_BUILD})
  # It takes its libraries along as it does in a run folder; conda's own package gets them from conda.
  install(TARGETS cubench RUNTIME DESTINATION libexec)
  install(CODE [[
    file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:cubench>" RESOLVED_DEPENDENCIES_VAR libraries
         PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
    file(INSTALL ${libraries} DESTINATION "${CMAKE_INSTALL_PREFIX}/libexec/lib/driver" FOLLOW_SYMLINK_CHAIN)
    file(MAKE_DIRECTORY "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin")
    file(CREATE_LINK ../libexec/cubench "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/cubench" SYMBOLIC)
  ]])
else()
  install(TARGETS cubench RUNTIME DESTINATION bin)
endif()
install(DIRECTORY benchmarks redirect toolchains DESTINATION share/cubench)
install(DIRECTORY docs DESTINATION share/doc/cubench)
install(FILES CHANGELOG.md LICENSE DESTINATION share/doc/cubench)

configure_file(packaging/cubench.1.in cubench.1 @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/cubench.1" DESTINATION share/man/man1)

# The build folder gets the CMake package too, since it is laid out like an installation.
set(package "${PROJECT_BINARY_DIR}/share/cmake/cubench")
configure_file(packaging/cubench-config.cmake "${package}/cubench-config.cmake" COPYONLY)
write_basic_package_version_file("${package}/cubench-config-version.cmake"
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(DIRECTORY "${package}" DESTINATION share/cmake)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VENDOR cubench)
set(CPACK_PACKAGE_FILE_NAME "cubench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DESCRIPTION "cubench builds the same CUDA sources under several nvcc and clang toolchains,
and tabulates the differences in compile time, machine code and run time.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The cubench project")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# No dependency on a CUDA toolkit: most come from elsewhere than Debian, and measuring needs none.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, libbenchmark-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, git, make")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang, slurm-client")
include(CPack)
