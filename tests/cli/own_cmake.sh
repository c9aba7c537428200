#!/usr/bin/env bash
# CMake projects, through the CUDA language and through FindCUDA, are built by the variant's compiler.
source "$(dirname "$0")/lib.sh"

mkdir modern old
cat >modern/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(modern LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
add_library(part STATIC part.cu)
add_executable(main main.cu)
set_target_properties(part main PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES "35;60")
target_compile_definitions(part PRIVATE FACTOR=${FACTOR})
target_link_libraries(main part CUDA::cuda_driver)
add_executable(unwanted absent.cpp)
file(WRITE absent.cpp "#error not asked for")
END
echo '__device__ int scaled(int x) { return FACTOR * x; }' >modern/part.cu
cat >modern/main.cu <<'END'
__device__ int scaled(int x);
__global__ void apply(int* x) { *x = scaled(*x); }
int main() { apply<<<1, 1>>>(nullptr); }
END
touch modern/absent.cpp
cat >old/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.5)
project(old CXX)
find_package(CUDA REQUIRED)
cuda_add_executable(main main.cu OPTIONS -arch=sm_30)
END
echo '__global__ void apply(int* x) { ++*x; } int main() { apply<<<1, 1>>>(nullptr); }' >old/main.cu
cat >cubench.toml <<'END'
[[benchmark]]
cmake = "modern"
build_args = "-D FACTOR=3 main"

[[benchmark]]
cmake = "old"
END

exits 0 cubench build -t clang-22 --arch sm_90 --compile-rounds 1 -o run --format json
json '[.rows[] | select(.metric == "cpu_time" and .value > 0) | .benchmark + " " + .item] | sort
      == ["modern (link)", "modern main.cu", "modern part.cu", "old (link)", "old main.cu"]'
json '[.rows[] | select(.metric == "registers" and .item == "apply(int*)") | .benchmark] == ["modern", "old"]'
holds run/bin/0000-000/modern/cubench-build/main 'clang version'
holds run/bin/0001-000/old/cubench-build/main 'clang version'
exits 0 cubench build -t nvcc -t 'nvcc -DFACTOR=3 -Xptxas -O0' --arch sm_90 --compile-rounds 1 modern -o two
exits 0 cubench explain two apply --no-build --bundle bug
exits 0 bug/reproduce.sh
holds stderr "Compiling entry function '_Z5applyPi'"
[[ ! -s modern/absent.cpp ]] || fail "the user's tree was written"
