#!/usr/bin/env bash
# A clone is built, installed and packaged, then removed. Each result works for a user who is not root.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"
hash dpkg-deb dpkg-shlibdeps file groff 2>/dev/null || skip "Debian's packaging tools or groff are not installed"
git -C "$repo" rev-parse HEAD >/dev/null 2>&1 || skip "the sources are not a git repository"

# Without optimisation, since it is the layout that is tested.
git clone --quiet "file://$repo" clone
exits 0 cmake -S clone -B clone/build -G Ninja -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF
exits 0 cmake --build clone/build --parallel "$(nproc)"
exits 0 cmake --install clone/build --prefix installed
exits 0 cpack --config clone/build/CPackConfig.cmake -B packages
version=$(sed -n 's/^project(cubench VERSION \([0-9.]*\).*/\1/p' clone/CMakeLists.txt)
holds clone/CHANGELOG.md "## $version"
holds clone/packaging/conda/recipe.yaml "version: $version"
diff -r clone/benchmarks installed/share/cubench/benchmarks || fail "the suite is not installed whole"
rm -rf clone packages/_CPack_Packages

dpkg-deb --extract packages/cubench_"$version"_*.deb deb
dpkg-deb --field packages/*.deb Depends >depends
holds depends libbenchmark-dev
holds depends libc6
mkdir 'any where'
tar --extract --file packages/cubench-"$version"-*.tar.gz --strip-components=1 --directory 'any where'
chmod a+x "$work"

# as_user PREFIX COMMAND...: with only that cubench, in a folder and a home of that user's own.
as_user() {
  local drop=()
  ((EUID != 0)) || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
  "${drop[@]}" nvcc --version &>/dev/null || drop=() # a toolkit in root's own cache is closed to others
  install -d -m 777 home "home/${1%%/*}"
  "${drop[@]}" env --ignore-environment --chdir="home/${1%%/*}" HOME="$work/home" \
    PATH="$work/$1/bin:${PATH#"$build:"}" "${@:2}"
}

cat >twice.cu <<'END'
#include <cubench/harness.cuh>
__global__ void twice(float* x) { x[threadIdx.x] *= 2; }
void run_twice(cubench::Case& c) {
  float* x = c.output<float>(32);
  c.time([&](cudaStream_t stream) { twice<<<1, 32, 0, stream>>>(x); });
}
CUBENCH_CASES() { cubench::add("twice/plain/f32", run_twice, {"32"}); }
END
cp "$fixtures/waiter.cpp" .
printf '[[benchmark]]\nname = "host"\nsources = ["waiter.cpp"]\nargs = ["0", "20"]\ngpu = false\ntime = "([0-9.]+) (ms)"\n' >host.toml
chmod -R a+rX twice.cu waiter.cpp host.toml deb 'any where'

for prefix in installed deb/usr 'any where'; do
  exits 0 as_user "$prefix" cubench --version
  holds stdout "cubench $version"
  exits 0 as_user "$prefix" cubench list scan
  holds stdout scan
  exits 0 as_user "$prefix" cubench run "$work/twice.cu" "$work/host.toml" -t old=nvcc -t 'new=nvcc -DCHANGED' \
    --compile-rounds 1 --format json
  json 'row("code"; "twice"; "new").verdict == "identical" and any(.rows[]; .metric == "time" and .verdict == "slower")'
  exits 0 as_user "$prefix" sh -c 'cubench list results/*'
  holds stdout twice/plain/f32/32
  holds "$prefix/share/doc/cubench/LICENSE" "Apache License"
done

# The man page is sound, and has every command.
exits 0 groff -man -ww -Tascii -P-cbou installed/share/man/man1/cubench.1
[[ ! -s stderr ]] || fail "groff has warnings"
mv stdout page
for command in $(installed/bin/cubench --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
  grep -q "^       $command\b" page || fail "the man page lacks $command"
done
[[ $command ]] || fail "--help lists no command"

# Another project finds the harness, by itself and when cubench builds it.
mkdir project
cp twice.cu project
cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(twice LANGUAGES CUDA)
find_package(cubench ${version%.*} REQUIRED)
add_executable(twice twice.cu)
target_link_libraries(twice PRIVATE cubench::harness)
END
chmod -R a+rX project
nvcc=$(jq -r '.variants[0].spec.toolchain' home/deb/results/*/plan.json)
exits 0 as_user 'any where' cmake -S "$work/project" -B build -DCMAKE_CUDA_COMPILER="$nvcc"
exits 0 as_user 'any where' cmake --build build
exits 0 as_user 'any where' build/twice --cubench_list
holds stdout twice/plain/f32/32
# It would have no main if the variant's flag reached the runtime.
exits 0 as_user deb/usr cubench build "$work/project" -t 'clang -Dmain=absent' --compile-rounds 1 -o project
cp home/deb/project/builds.json stdout
json '.[0] | .kind == "harness" and .cases == ["twice/plain/f32/32"]'
