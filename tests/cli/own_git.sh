#!/usr/bin/env bash
# Suites pinned by git and rev, from repositories made here.
source "$(dirname "$0")/lib.sh"

git() { command git -c user.name=test -c user.email=test@example.com -c protocol.file.allow=always "$@"; }
commit() { git -C "$1" add -A && git -C "$1" commit -qm "$2"; }
git init -qb main library
echo '#define UNIT "ms"' >library/unit.h
commit library first
git init -qb main suite
git -C suite submodule -q add "$work/library" library
printf 'tool:\n\tcc -Ilibrary tool.c -o tool\n' >suite/Makefile
version() {
  printf '#include <stdio.h>\n#include "unit.h"\nint main() { puts("took %s " UNIT); }\n' "$1" >suite/tool.c
  commit suite "version $1"
}
version 1
git -C suite tag v1
version 2

# run STATUS REV [REPOSITORY]
run() {
  printf '[[benchmark]]\ngit = "%s"\nrev = "%s"\nmake = "."\ngpu = false\ntime = "took (.) (ms)"\n' "${3:-suite}" "$2" >cubench.toml
  rm -rf run
  exits "$1" cubench run -t a=nvcc --arch sm_90 --compile-rounds 1 -o run --format json
}
run 0 v1
holds stderr Fetching
json 'row("time"; "^time$"; "a") | .benchmark == "suite" and .value == 0.001'
holds run/plan.json "$(git -C suite rev-parse v1)"

run 0 main
json 'row("time"; "^time$"; "a").value == 0.002'
version 3
run 0 main
json 'row("time"; "^time$"; "a").value == 0.003'

git -C suite checkout -q --detach
version 4
git -C suite update-ref refs/pull/1/head HEAD
git -C suite checkout -q main
run 0 refs/pull/1/head "file://$work/suite"
json 'row("time"; "^time$"; "a").value == 0.004'

run 2 v9
holds stderr 'has no revision v9'
run 2 v1 nowhere
holds stderr 'there is no repository'

mv suite gone
run 0 v1
lacks stderr Fetching
json 'row("time"; "^time$"; "a").value == 0.001'
