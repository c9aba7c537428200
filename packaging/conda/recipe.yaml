# rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: cubench
  version: 0.3.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DBUILD_TESTING=OFF
    - cmake --build build-conda --parallel "$CPU_COUNT"
    - cmake --install build-conda
  prefix_detection:
    ignore_binary_files: true # the program finds its prefix from its own path

requirements:
  build:
    - gxx_linux-64 13.*
    - sysroot_linux-64 >=2.34 # posix_spawn can change folder from glibc 2.29 on
    - cmake >=3.22
    - ninja
  host:
    - benchmark
    - cli11
    - elfutils
    - fmt
    - libboost-devel
    - libutf8proc
    - nlohmann_json
    - tomlplusplus
    - xxhash
    - zlib
    - zstd
  run:
    - benchmark

tests:
  - script:
      - cubench --version
      - cubench list scan
  - package_contents:
      files:
        - share/cmake/cubench/cubench-config.cmake
        - share/man/man1/cubench.1

about:
  summary: What happens to CUDA code when the compiler or its flags change
  license: Apache-2.0
  license_file: LICENSE
