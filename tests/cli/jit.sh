#!/usr/bin/env bash
# A variant that ships only PTX is built without machine code, and is labelled as the driver's work.
source "$(dirname "$0")/lib.sh"

ptx='ptx=nvcc -gencode arch=compute_75,code=compute_75'
# has_only_ptx PROGRAM
has_only_ptx() {
  objcopy -O binary -j .nv_fatbin "$1" fatbin
  holds fatbin '.target sm_75'
  lacks fatbin '.text._Z10warp_total'
}

scenario file
exits 0 build_once "$fixtures/kernels/ptx_only.cu" -t a=nvcc -t "$ptx -Xfatbin -compress=false" -o run
has_only_ptx run/bin/0000-001/program
json '[.variants[].ptx_target] == [null, "compute_75"]'
json '[.rows[] | select(.section == "code" and .variant == "ptx")] | length == 1 and (.[0].note | contains("by the driver"))'
exits 0 cubench report run --format md
holds stdout 'compiled by the driver'
# Registers are not known, so a rule on them does not pass.
exits 1 cubench report run --fail-on 'registers>+8'

scenario project
cp "$fixtures/kernels/ptx_only.cu" .
printf 'app:\n\tnvcc -arch=sm_80 -Xfatbin -compress=false ptx_only.cu -o app\n' >Makefile
exits 0 build_once . -t "$ptx" -o "$work/made"
has_only_ptx "$work/made/bin/0000-000/project/app"

scenario old-driver
exits 0 build_once "$fixtures/kernels/ptx_only.cu" -t "$ptx" -o run
fake_driver
version=$(toolkit_version)
if [[ ${version#*.} != 0 ]]; then
  FAKE_CUDA=${version%.*}000 exits 3 cubench measure run
  holds stderr 'too old to compile the PTX'
fi
FAKE_ARCH=70 exits 3 cubench measure run
