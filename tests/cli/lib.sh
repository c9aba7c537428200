# shellcheck shell=bash
# Sourced by each test script: puts the built cubench on PATH and moves to an empty folder.
set -euo pipefail

tests=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
repo=$(dirname "$tests")
build=${CUBENCH_BUILD:-$repo/build}
fixtures=$tests/fixtures
# shellcheck source=../fixtures/eventually.sh
source "$fixtures/eventually.sh"
export PATH="$build:$PATH"
# newest_nvcc: the path of what `-t nvcc` means.
newest_nvcc() { cubench build "$repo/toolchains/probe.cu" -t nvcc --dry-run --arch sm_90 | sed -n 's/ -ccbin .*//p'; }
# A toolkit that set-up installed lies in the user's own cache, which the tests do not see.
nvcc --version &>/dev/null || PATH=$build:$(dirname "$(newest_nvcc)"):${PATH#"$build:"}
# Probes and the harness's runtime are slow to make, so the tests share one cache.
export CUBENCH_CACHE=$build/test-cache

work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"
export XDG_CONFIG_HOME=$work/config

fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
  # Of a JSON report, only the rows that say something.
  { jq -c '.rows[] | select(.metric == "time" or .metric == "code" or .verdict == "failed") |
      [.item, .variant, .ratio, .verdict, .note]' stdout || cat stdout; } 2>/dev/null | tail -n 60 >&2 || true
  tail -n 20 stderr >&2 2>/dev/null || true
  exit 1
}

skip() {
  echo "skipped: $*"
  exit 77
}

# exits STATUS COMMAND...: runs it, leaving what it printed in ./stdout and ./stderr.
exits() {
  local wanted=$1 status=0
  shift
  "$@" >stdout 2>stderr || status=$?
  [[ $status == "$wanted" ]] || fail "$* exited $status, not $wanted"
}

# holds FILE TEXT, lacks FILE TEXT
holds() { grep -qF -- "$2" "$1" || fail "$1 lacks: $2"; }
lacks() {
  [[ -f $1 ]] || fail "there is no $1"
  ! grep -qF -- "$2" "$1" || fail "$1 holds: $2"
}

# json FILTER: all that the jq filter gives for ./stdout is true, and it gives something.
# row(METRIC; ITEM_REGEX; VARIANT) is the one row that matches.
json() {
  # shellcheck disable=SC2016 # jq's variables
  local definitions='def row($m; $i; $v): [.rows[] | select(.metric == $m and (.item | test($i)) and .variant == $v)]
    | if length == 1 then .[0] else error("\(length) rows match") end;'
  [[ $(jq -n "$definitions [inputs | ($1
    )] | length > 0 and all" stdout) == true ]] || fail "not true: $1"
}

# scenario NAME [FILE...]: what follows runs in a folder of its own, with copies of those files of the test's.
scenario() {
  mkdir "$work/$1"
  [[ $# == 1 ]] || (cd "$work" && cp -r "${@:2}" "$1")
  cd "$work/$1"
}

# none_lives FILE: the processes whose numbers it lists have ended.
none_lives() {
  local child
  [[ -s $1 ]] || fail "$1 lists no process"
  while read -r child; do eventually has_ended "$child"; done <"$1"
}
has_ended() { [[ $(cut -d ' ' -f 3 "/proc/$1/stat" 2>/dev/null || echo Z) == Z ]]; }

# Gives this test a mock NVIDIA driver; fixtures/fake_driver.c lists the variables that steer it.
fake_driver() {
  mkdir "$work/driver"
  cc -shared -fPIC "$fixtures/fake_driver.c" -o "$work/driver/libcuda.so.1"
  ln -s libcuda.so.1 "$work/driver/libnvidia-ml.so.1"
  export LD_LIBRARY_PATH=$work/driver FAKE_SERIAL=$$
  unset CUDA_VISIBLE_DEVICES
}

# build_once TARGET OPTION...: one round of building for sm_90, as JSON, into a new folder under results/.
build_once() { cubench build --arch sm_90 --compile-rounds 1 --format json "$@"; }

needs_toolchain() { cubench build "$repo/toolchains/probe.cu" -t "$1" --dry-run --arch sm_90 &>/dev/null || skip "no $1"; }

# toolkit_version: such as 13.0, of what `-t nvcc` means.
toolkit_version() { "$(newest_nvcc)" --version | sed -nE 's/.*release ([0-9.]+),.*/\1/p'; }

needs_gpu() { cubench doctor 2>/dev/null | grep -E '^ok +GPU' >/dev/null || skip "no GPU"; }

# scripted SCRIPT [TOML LINES]: writes a cubench.toml whose variants a and b run the shell script, with $SIDE
# set to their name.
scripted() {
  printf '%s\n' "$1" >script.sh
  cat >main.c <<'END'
#include <unistd.h>
int main(void) { return execl("/bin/sh", "sh", "script.sh", (char*)0); }
END
  printf 'arch = "sm_90"\ncompile_rounds = 1\n' >cubench.toml
  printf '[[variant]]\nname = "%s"\ntoolchain = "nvcc"\nenv = { SIDE = "%s" }\n' a a b b >>cubench.toml
  printf '[[benchmark]]\nsources = "main.c"\ninputs = "script.sh"\ngpu = false\n%s\n' "${2:-}" >>cubench.toml
}
