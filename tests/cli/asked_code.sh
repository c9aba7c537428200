#!/usr/bin/env bash
# The code that is built is the code that was asked for, under either compiler.
source "$(dirname "$0")/lib.sh"

scenario suffix
mkdir make cmake
for folder in make cmake .; do cp "$fixtures/kernels/arch_specific.cu" "$folder/k.cu"; done
printf 'app: k.cu\n\tnvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a $< -o $@\n' >make/Makefile
cat >cmake/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.19)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 90a)
endif()
project(k LANGUAGES CUDA)
add_executable(k k.cu)
END
printf '[[benchmark]]\n%s\n' 'make = "make"' 'cmake = "cmake"' $'sources = "k.cu"\nflags = "-arch=sm_90a"' >cubench.toml
exits 0 build_once -t nvcc -t clang-22 -o run
[[ $(find run/code -name '*.ptx' | wc -l) -gt 0 ]] || fail "no PTX was kept"
for file in run/code/*.ptx; do holds "$file" wgmma; done
json '[.sources[].flags | any(test("90a"))] == [range(6) | true]'

# Each macro that nvcc defines for device code has the same value under clang, but for those of nvcc's own workings.
scenario macros
: >empty.cu
flags=(-rdc=true --extended-lambda --expt-relaxed-constexpr)
"$(newest_nvcc)" --dryrun -arch=sm_90a "${flags[@]}" -c empty.cu 2>&1 | grep -e '-D__CUDA_ARCH__=.* -E ' |
  grep -oP ' "?-D\K\w+(=\d+)?' | grep -vE '^__NVCC_|ATOMIC_BUILTINS|LEGACY_LAUNCH' >macros
holds macros __CUDACC_VER_MINOR__=
cat >k.cu <<END
#if defined(__clang__) && defined(__NVCC__)
#error clang must not claim to be nvcc
#endif
typeof(1) gnu_keywords;
__global__ void k() {}
#ifdef __CUDA_ARCH__
$(sed -E 's/^(\w+)=(.*)/static_assert(\1 == \2);/; t; s/.*/#ifndef &\n#error no &\n#endif/' macros)
#endif
END
printf '[[benchmark]]\nsources = "k.cu"\nflags = "%s"\n' "${flags[*]}" >cubench.toml
exits 0 cubench build -t nvcc -t clang-22 --arch sm_90a --compile-rounds 1 --format json

scenario family-macros
if [[ $(printf '%s\n' 12.9 "$(toolkit_version)" | sort -V | head -n 1) == 12.9 ]]; then
  exits 0 cubench build "$fixtures/kernels/family_macro.cu" -t a=nvcc -t b=clang-22 --arch sm_120a --compile-rounds 1 --format json
  json 'row("instructions"; "quant"; "b").value < 1.5 * row("instructions"; "quant"; "a").value'
fi

scenario default-stream
cp "$fixtures/kernels/default_stream.cu" k.cu
printf '[[benchmark]]\nname = "%s"\nsources = "k.cu"\nflags = "%s -cudart shared"\n' \
  flag '--default-stream per-thread' macro -DCUDA_API_PER_THREAD_DEFAULT_STREAM >cubench.toml
exits 0 build_once -t nvcc -t clang-22 -o run
for program in run/bin/*/program; do
  nm -D --undefined-only "$program" | grep -iE 'LaunchKernel|Memcpy' >calls
  [[ $(grep -cE '_pt(sz|ds)' calls) == "$(wc -l <calls)" ]] || fail "$program uses the legacy stream: $(cat calls)"
done

scenario host-compilers
printf '#ifndef TILE\n#define TILE 1\n#endif\nint NAME() { return TILE; }\n' >part.cpp
cat >main.cu <<'END'
#include <cstdio>
int by_path(), by_version(), by_script(), by_clang();
__global__ void k() {}
int main() { std::printf("%d %d %d %d", by_path(), by_version(), by_script(), by_clang()); }
END
printf '#!/bin/sh\nexec env -i PATH=/usr/bin:/bin %s "$@"\n' "$(command -v g++)" >wrapper && chmod +x wrapper
cat >Makefile <<END
app:
	$(command -v g++) -c part.cpp -DNAME=by_path -o 1.o
	$(realpath "$(command -v g++)") -c part.cpp -DNAME=by_version -o 2.o
	./wrapper -c part.cpp -DNAME=by_script -o 3.o
	$(command -v clang++-22) -c part.cpp -DNAME=by_clang -o 4.o
	env; $(newest_nvcc) main.cu 1.o 2.o 3.o 4.o -o app
END
exits 0 build_once . -t 'nvcc -DTILE=8' -o "$work/host-run"
[[ $("$work"/host-run/bin/0000-000/host-compilers/app) == '8 8 8 8' ]] || fail "the variant's macro missed a file"

scenario run-script
mkdir p
printf '#include <stdio.h>\nint main(void) { printf("took %%d.000 ms", T); }\n' >p/m.c
printf 'app: m.c\n\tcc %s m.c -o app\n' "\$(OLD)" >p/Makefile
make -sC p OLD=-DT=9
printf '#!/bin/sh\ncd %s && ./app\n' "$PWD/p" >p/go.sh && chmod +x p/go.sh
printf '[[benchmark]]\nmake = "p"\ngpu = false\nrun = "./go.sh"\ntime = "took (.*) (ms)"\n' >cubench.toml
exits 0 build_once -t 'a=nvcc -DT=1' -t 'b=nvcc -DT=5' -o run
find run -type f -exec chmod a-x {} + # as after a zip archive
exits 0 cubench measure run --format json
json '[row("time"; "^time"; ("a", "b")).value] == [0.001, 0.005]'
