# shellcheck shell=bash source-path=SCRIPTDIR
# Drives the HTML page in headless Chromium, with the checks of fixtures/results/page_checks.js.
source "$(dirname "$0")/lib.sh"
command -v chromium >/dev/null || skip "no chromium"

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --user-data-dir="$work/profile")
((EUID != 0)) || flags+=(--no-sandbox)

# checks NAME: runs that function on the page in ./stdout.
checks() {
  {
    cat stdout
    echo "<script>$(cat "$fixtures/results/page_checks.js") check($1);</script>"
  } >page.html
  exits 0 chromium "${flags[@]}" --dump-dom "file://$work/page.html"
  grep -o '<title>[^<]*' stdout | head -n 1 >title
  rm stdout
  [[ $(<title) == "<title>passed" ]] || fail "$1: $(<title)"
}

odd='"</script><img src=x onerror=alert(1)><!--中"'
"$fixtures/results/make-run" results/one cases=400 rounds=21 shapes=true wrong=true "odd=$odd"
mkdir results/one/code
ptx() { printf '.visible .entry _Z7kernel0Pf(\n)\n{\n\t%s %%f1, [%%rd1];\n\tret;\n}\n' "$1"; }
ptx ld.global.f32 >results/one/code/v0.ptx
ptx ld.local.f32 >results/one/code/v1.ptx
exits 1 cubench report --format html
lacks stdout "<img"
checks reportPage

rm -r results/one
"$fixtures/results/make-run" results/one
"$fixtures/results/make-run" results/two day=2 scale=1.1
exits 0 cubench history 'op0*' --format html
checks historyPage

# Whatever is selected, the page draws without an error.
for selection in "--metric bandwidth" "--metric phase.*" "--section code"; do
  read -ra words <<<"$selection"
  exits 0 cubench report "${words[@]}" --format html
  checks anyPage
done
