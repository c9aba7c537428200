#!/usr/bin/env bash
# A compiler or a program that misbehaves costs its own cell, and leaves no process behind.
source "$(dirname "$0")/lib.sh"

# `misbehave COMMAND...` does what MODE says, and then, if it still lives, runs the command.
cat >misbehave <<END
#!/bin/bash
case \${MODE:-} in
  hang) trap '' TERM; sleep 600 & echo \$! >>"\$CHILDREN"; wait ;;
  daemon) (setsid sh -c 'echo \$\$ >>"\$CHILDREN"; exec sleep 600' &); sleep 0.2 ;;
  flood) exec yes ;;
  bytes) printf 'error: bad \377 byte\n' >&2; exit 1 ;;
  memory) head -c 1500M /dev/zero | sort -S 2G | sleep 600 ;;
  crash) kill -SEGV \$\$ ;;
esac
exec "\$@"
END
printf '#!/bin/bash\n[[ $* != *" -c timed.cpp"* ]] || exec "%s/misbehave" nvcc "$@"\nexec nvcc "$@"\n' "$work" >odd-nvcc
chmod +x misbehave odd-nvcc
cp "$fixtures/timed.cpp" .

# variants TOOLCHAIN MODE...
variants() {
  local mode
  for mode in "${@:2}"; do
    printf '[[variant]]\nname = "%s"\ntoolchain = "%s"\nenv = { MODE = "%s", CHILDREN = "%s" }\n' "$mode" "$1" "$mode" "$PWD/children"
  done
  printf '[[benchmark]]\nsources = "timed.cpp"\ngpu = false\ntime = "took ([0-9.]+) (ms)"\n'
}
# causes METRIC ITEM
causes() {
  json "[row(\"$1\"; \"$2\"; (\"hang\", \"flood\", \"bytes\", \"crash\")) | .verdict + \": \" + .note | sub(\"after [0-9]+ s|exited.*1: \"; \"\")] ==
    [\"failed: timed out \", \"failed: printed more than 64 MiB\", \"failed: error: bad \ufffd byte\", \"failed: crashed (Segmentation fault)\"]"
  json 'row("time"; "^time"; "daemon").verdict == "same"'
  none_lives children
}

scenario compilers odd-nvcc timed.cpp
{ variants ./odd-nvcc none hang daemon flood bytes crash && echo 'build_timeout = "20s"'; } >cubench.toml
exits 1 cubench run --arch sm_90 --compile-rounds 1 -j 3 --format json
causes cpu_time timed.cpp

scenario programs timed.cpp
{ variants nvcc none hang daemon flood bytes memory crash && printf 'launcher = "%s/misbehave"\ntimeout = "5s"\nmemory_gb = 0.1\n' "$work"; } >cubench.toml
exits 1 cubench run --arch sm_90 --compile-rounds 1 --format json
causes time '^time'
json 'row("time"; "^time"; "memory").note == "used more than 95 MiB of memory"'

# Ctrl-C in a build prints the compiles that every variant has finished; kill -9 leaves nothing either.
scenario interrupted odd-nvcc timed.cpp
echo '__global__ void done_first() {}' >k.cu
mkdir tmp
stuck_build() {
  : >children
  TMPDIR=$PWD/tmp cubench build cubench.toml --arch sm_90 --compile-rounds 1 -j 1 --format "${1:-json}" >stdout 2>stderr &
  until [[ -s children ]]; do sleep 0.05; done
}
{ echo '[[benchmark]]' && echo 'sources = "k.cu"' && variants ./odd-nvcc none hang; } >cubench.toml
set -m # a background job of a script would ignore SIGINT
stuck_build
kill -INT $!
status=0 && wait $! || status=$?
[[ $status == 130 ]] || fail "Ctrl-C gave $status"
json '([.rows[].item] | unique == ["done_first()", "k.cu"]) and (.warnings | any(test("cut short")))'
none_lives children

stuck_build
holds stderr "Continuing the unfinished run in results/"
kill -KILL -- -$!
none_lives children
eventually rmdir tmp
[[ $(find results -name plan.json | wc -l) == 1 ]] || fail "the same command began another run"

# It prints a page too, where kernels differ.
printf '__global__ void k(int* x) { *x = VALUE; }\n' >k.cu
sed -i 's/^env = .*"none".*/&\nflags = "-DVALUE=7"/; s/^env = .*"hang".*/&\nflags = "-DVALUE=x[1]"/' cubench.toml
stuck_build html
kill -INT $!
status=0 && wait $! || status=$?
[[ $status == 130 ]] || fail "Ctrl-C gave $status"
holds stdout "cut short"
holds stdout "</html>"
