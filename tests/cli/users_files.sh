#!/usr/bin/env bash
# A build leaves the user's tree as it was, and a run folder takes only what its programs need.
# shellcheck disable=SC2016 # make and the scripts expand their variables
source "$(dirname "$0")/lib.sh"

# project RECIPE [TOML LINES]: in disk/p.
project() {
  mkdir -p disk/p
  echo 'int main(void) { return 0; }' >disk/p/m.c
  printf 'all:\n\t%s\n' "$1" >disk/p/Makefile
  printf '[[benchmark]]\nmake = "disk/p"\ngpu = false\n%s\n' "${2:-}" >cubench.toml
}
snapshot() { find disk -printf '%p %m %s %T@ %l\n' | sort; }

scenario every-way-in
project 'cc m.c -o app; rm ~/p/a; mv $$HOME/p/b $$HOME/p/moved; sh vandal.sh; cmake -P vandal.cmake' 'run = "./app"'
ln -s disk home
for file in a b c d e f; do echo mine >disk/p/$file; done
ln -s "$PWD/disk/p/e" disk/p/link
truncate -s 2M disk/p/large
printf 'cd %s && echo theirs >c && chmod 0 d && mkdir new && touch f\n' "$PWD/disk/p" >disk/p/vandal.sh
echo 'echo theirs >link; echo theirs >>large; echo theirs >../beside' >>disk/p/vandal.sh
printf 'file(WRITE %s/disk/p/from-cmake theirs)\n' "$PWD" >disk/p/vandal.cmake
before=$(snapshot)
HOME=$PWD/home PATH=$(dirname "$(newest_nvcc)"):$PATH exits 0 build_once -t nvcc -o run
diff <(echo "$before") <(snapshot) || fail "the tree was changed"
holds run/bin/0000-000/p/c theirs
holds run/bin/0000-000/p/from-cmake theirs

# A static program cannot be redirected. It is kept from writing, or is not run.
scenario static-program
project "cc m.c -o app; $PWD/static $PWD/disk/p/m.c" 'run = "./app"'
printf '#include <stdio.h>\nint main(int count, char** words) { return count != 2 || remove(words[1]); }\n' | cc -static -x c - -o static
exits 1 build_once -t nvcc
holds disk/p/m.c main

scenario secrets
project 'cc m.c -o app # ../.ssh/id_rsa' 'args = "named.txt"'
mkdir -m 700 disk/.ssh
git init -q disk/p
echo '*.log' >disk/p/.gitignore
for file in .ssh/id_rsa p/.env p/ignored.log p/private.txt; do echo SECRET >disk/$file; done
echo data >disk/p/named.txt
chmod 600 disk/p/{private,named}.txt
exits 0 build_once -t nvcc -o run
! grep -rlx SECRET run || fail "a secret was copied"
[[ $(stat -c %a run/bin/*/p/named.txt) == 600 ]] || fail "a private file became readable"

scenario data
project 'cc m.c -o app'
head -c 8M /dev/urandom >disk/p/data.bin
truncate -s 200M disk/p/sparse.img
exits 0 build_once -t a=nvcc -t b=nvcc -t c=nvcc -o run
(($(du -smc run/bin run/data | tail -n 1 | cut -f1) < 12)) || fail "data is kept more than once"
mv run moved
cmp disk/p/data.bin moved/bin/0000-002/p/data.bin

scenario passed-variable
project 'test -n "$$TOKEN" && env && cc m.c -o app' $'pass_env = "TOKEN"\nrun = "sh go.sh"\npass = "length 12"'
echo 'echo "length ${#TOKEN}, $TOKEN $$"' >disk/p/go.sh
TOKEN=hf_SECRET123 exits 0 cubench run -t a=nvcc -t b=nvcc --arch sm_90 --compile-rounds 1 --threshold 90% -o run
! grep -rl hf_SECRET123 run || fail "a passed variable was stored"

scenario bundle
echo '__global__ void k(float* o) { o[0] = o[1] * Q; }' >k.cu
printf '[[variant]]\nname = "%s"\ntoolchain = "nvcc"\nflags = "-DQ=%s"\nenv = { TOKEN = "hf_SECRET" }\n' a 2 b 3 >cubench.toml
printf '[[benchmark]]\nsources = "k.cu"\n' >>cubench.toml
exits 0 build_once -o run
exits 0 cubench explain run 'k*' --bundle bug
holds bug/reproduce.sh TOKEN
! grep -rl hf_SECRET bug || fail "the bundle holds a value of env"
