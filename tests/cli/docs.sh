#!/usr/bin/env bash
# Runs each cubench command in the manual's `sh` blocks, and checks the links between its pages.
source "$(dirname "$0")/lib.sh"
needs_toolchain clang-22
pages=("$repo"/*.md "$repo"/docs/*.md)

for page in "${pages[@]}"; do
  while read -r target; do
    [[ -e $(dirname "$page")/$target ]] || fail "$page links to $target"
  done < <(grep -oP '\]\(\K[^)#:]+(?=[)#])' "$page")
done

# What the examples name.
export CUDA_VISIBLE_DEVICES='' HOME=$work
cp "$fixtures/kernels/byval_struct_helper.cu" my.cu
printf '__global__ void my_kernel() {}\nint main() {}\n' >>my.cu
cp my.cu app.cu
cp "$fixtures/results/gb_a1.json" old.json
cp "$fixtures/results/gb_a2.json" new.json
cp -r "$repo/examples" .
mkdir -p nightly path/to .config/fish/completions
cp -r examples/make path/to/project
printf '[[benchmark]]\nsources = "my.cu"\n' >study.toml
exits 0 build_once my.cu -t nvcc -t clang-22 -o nightly/first
cp -r nightly/first built

# Every line gets a fresh `out`. Builds take one round, the suite and clusters are only planned, and what is
# installed stands for other versions; other tests do those for real.
cubench() {
  local words=("${@//nvcc-1[23].[09]/nvcc}")
  [[ $1 != compare ]] || words=("${@//nvcc-12.9/nvcc-13.0}") # the published run's variant
  case "$1 $*" in
    toolchains*install*) words+=(--help) ;;
    run*my.cu* | build*my.cu*) rm -rf out && words+=(--compile-rounds 1) ;;
    run* | build*) words+=(--dry-run) ;;
  esac
  command cubench "${words[@]}"
}
while read -r line; do
  rm -rf out bug-report results
  mkdir results
  for day in monday tuesday; do cp -r "$repo/results/h100" results/$day; done
  if [[ $line == "cubench report"* ]]; then cp -r results/monday out; else cp -r built out; fi
  status=0
  (eval "$line") >stdout 2>stderr </dev/null || status=$?
  # Status 1 must come from the example's rule, not from a build that failed.
  if [[ $status == 1 && $line == *--fail-on* ]]; then
    ! grep -E 'failed|wrong|does not build' stdout || fail "a failure in: $line"
  elif [[ $status == 1 && $line == 'cubench doctor'* ]]; then
    grep -qE '^PROBLEM +(driver|GPU)' stdout || fail "no cause from: $line"
  elif [[ $status == 3 && $line == *'cubench measure'* ]]; then
    grep -qE 'no NVIDIA driver|no GPU is visible' stderr || fail "no cause from: $line"
  else
    [[ $status == 0 ]] || fail "exit $status from: $line"
  fi
done < <(awk '/^```sh/ { inside = 1; next } /^```/ { inside = 0 } inside && /^(out\/)?cubench /' "${pages[@]}" | sort -u)
