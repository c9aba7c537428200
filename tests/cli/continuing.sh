#!/usr/bin/env bash
# A run goes on from its trials only while they are of the same work, done in the same way.
source "$(dirname "$0")/lib.sh"

mkdir project
printf '#include <cstdio>\n__global__ void k() {}\nint main() { std::puts("took 5 ms"); }\n' >project/tool.cu
printf 'tool: tool.cu\n\tnvcc tool.cu -o tool\n' >project/Makefile
echo './tool' >project/bench.sh
cp "$fixtures/timed.cpp" . && echo 1 >data
cat >cubench.toml <<'END'
[[benchmark]]
make = "project"
run = "sh bench.sh"
gpu = false
time = 'took (\S+) (ms)'

[[benchmark]]
sources = "timed.cpp"
inputs = "data"
gpu = false
time = 'took (\S+) (ms)'
END

scenario unfinished project timed.cpp data cubench.toml
# A report that cannot be printed leaves the run unfinished.
unfinished() { exits 3 bash -c 'cubench run -t nvcc --arch sm_90 --compile-rounds 1 -o out >/dev/full'; }
unfinished
before=$(cksum <out/trials.jsonl)
unfinished
[[ $(cksum <out/trials.jsonl) == "$before" ]] || fail "building a project again cost its trials"
for edit in 'echo 2 >data' 'echo "./tool; true" >project/bench.sh' 'sed -i "s/took 5/took 7/" project/tool.cu'; do
  eval "$edit"
  unfinished
  holds stderr "earlier trials are now in"
done
mkdir results && cp -r out results/stopped
exits 0 cubench build -t nvcc --arch sm_90 --compile-rounds 1
lacks stderr Continuing
exits 0 cubench measure out --format json
json '[.rows[] | select(.metric == "time" and .benchmark == "project")][0].value == 0.007'
exits 2 cubench run -t nvcc --arch sm_90 --compile-rounds 1 -o out
holds stderr "already holds a run"

# Of the environment, the run records what is known to change run time, and holds to it.
scenario environment project timed.cpp data cubench.toml
exits 0 build_once -t nvcc -o out
OMP_NUM_THREADS=3 NCCL_SECRET=hunter2 exits 0 cubench measure out --restart
holds stdout "OMP_NUM_THREADS=3"
lacks out/trials.jsonl hunter2
sed -i '4,$d' out/trials.jsonl
exits 2 cubench measure out
holds stderr "project was begun with OMP_NUM_THREADS=3"

cp -r out tampered && echo >>tampered/bin/0000-000/project/tool
exits 2 cubench measure tampered --restart
holds stderr "tool has changed since it was built"

# A program that was skipped for want of a library runs once the library is there.
scenario missing-library
mkdir lib
echo 'char large[40000000] = {1};' | cc -shared -fPIC -x c - -o lib/liblarge.so
echo 'extern char large[]; int main(void) { return !large[0]; }' >needs.c
printf '[[benchmark]]\nsources = "needs.c"\nflags = "-Llib -llarge"\ngpu = false\n' >cubench.toml
exits 0 build_once -t nvcc -o needy
mv lib away
for attempt in 1 2; do
  exits 0 cubench measure needy --format json
  json "[.rows[] | select(.metric == \"time\").note | test(\"liblarge.so is not on this host\")] == [true] # $attempt"
done
mv away lib
exits 0 cubench measure needy --format json
json '[.rows[] | select(.metric == "time") | .value > 0] == [true]'
