#!/usr/bin/env bash
# Revisions as variants, and the search among commits.
source "$(dirname "$0")/lib.sh"

git() { command git -c user.name=test -c user.email=test@example.com -c protocol.file.allow=always "$@"; }
commit() { git -C "$1" add -A && git -C "$1" commit -qm "$2"; }
light='__global__ void b(float* p, int n) { p[threadIdx.x] += n; }'
heavy='__global__ void b(float* p, int n) { float t[512]; for (int i = 0; i < n; ++i) t[i] = p[i * n]; *p = t[n & 511]; }'

git init -qb main library
echo '#define FACTOR 2' >library/factor.h
commit library first
git init -qb main p
git -C p submodule -q add "$work/library" library
printf '// %s\n#include <factor.h>\n__global__ void a(float* p) { *p *= FACTOR; }\nint main() {}\n' "$work" >p/a.cu
printf '%s\n__global__ void gone() {}\n' "$light" >p/b.cu
printf 'app: a.cu b.cu\n\tnvcc -I%s/p/library a.cu b.cu -o app\n' "$work" >p/Makefile
commit p first
printf '%s\n__global__ void fresh() {}\n' "$heavy" >p/b.cu
fingerprint() { find p -type f -printf '%p %s %T@\n' | sort; }
fingerprint >before

exits 1 build_once p --rev main --rev . --fail-on 'stack>0' -o run
fingerprint | cmp - before || fail "the user's repository was written"
json '[.variants[] | [.name, .rev]] == [["main", "main"], ["working-tree", "."]] and .gates[0].outcome == "tripped"'
json 'row("code"; "^a"; "working-tree").verdict == "identical" and row("stack"; "^b"; "working-tree").value == 2048'
json 'row("cpu_time"; "a.cu"; "working-tree") | .verdict == "same" and (.note | contains("compiled once"))'
json '.notes[:2] == ["working-tree adds 1 kernel: fresh()", "working-tree removes 1 kernel: gone()"]'
head=$(git -C p rev-parse HEAD)
json ".commits == {\"p under main\": \"$head\", \"p under working-tree\": \"$head+changes\"}"
exits 0 cubench explain run b
holds stdout "stack 0 → 2048 B"

# The Makefile names the working tree by its full path, which under a revision means that revision's.
echo '#define FACTOR 3' >p/library/factor.h
exits 0 build_once p --rev main -o submodule
json 'row("code"; "^a"; "working-tree").verdict == "different"'
exits 0 build_once p/a.cu -t 'x=nvcc -Ip/library' --rev main -o single
json 'row("code"; "^a"; "x@working-tree").verdict == "different"'
git -C p/library checkout -q .
exits 2 build_once p --rev mian
holds stderr "has no such revision"

scenario folders
mkdir base pr
echo "$light" >base/b.cu && echo "$heavy" >pr/b.cu
printf 'b.o:\n\tnvcc -c b.cu\n' | tee base/Makefile >pr/Makefile
exits 1 build_once --rev base --rev pr --fail-on 'stack>0' -o both
json 'row("stack"; "^b"; "pr").value == 2048 and row("stack"; "^b"; "base").value == 0'
for folder in base pr; do exits 0 build_once "$folder" -t a=nvcc -o "$folder-run"; done
exits 1 cubench compare base-run pr-run --fail-on 'stack>0' --format json
json '.gates[0].outcome == "tripped"'

# Host code, so that it runs here.
scenario history
git init -qb main .
printf 'results\n*-run\n' >.gitignore
printf '[[benchmark]]\nmake = "."\ngpu = false\n' >cubench.toml
printf 'tool:\n\tcc tool.c -o tool\n' >Makefile
version() {
  printf '#include <stdio.h>\nint main(void) { puts(%s); }\n' "$2" >tool.c
  echo "$1" >README.md
  commit . "$1"
  git tag "$1"
}
version good '"PASS"'
version words '"PASS"'
version typo '"PASS" +'
version mended '"PASS" ""'
version slip '"FAIL"'
version later '"FAIL"'
exits 0 cubench run --rev good --rev words --arch sm_90 --fail-on 'time>1%' --format json -o same-run
json 'row("time"; "process"; "words") | .verdict == "same" and (.note | contains("not run"))'
[[ ! -s same-run/trials.jsonl ]] || lacks same-run/trials.jsonl '"trial"'
exits 0 cubench bisect --rev good --rev typo --arch sm_90 --find build-failure
grep -qE '^First to trip: \w+ typo$' stdout || fail "not that commit"
exits 0 cubench bisect --rev good --rev . --arch sm_90 --find wrong-answer --budget 2s
grep -qE '^First to trip: \w+ slip$' stdout || fail "not that commit"
exits 1 cubench bisect --rev good --rev mended --arch sm_90 --find build-failure
exits 2 cubench bisect --rev later --rev good --arch sm_90 --find build-failure
holds stderr "name the older revision first"
