# shellcheck shell=bash source-path=SCRIPTDIR
# Drives the HTML page in headless Chromium and Firefox, with the checks of fixtures/results/page_checks.js.
source "$(dirname "$0")/lib.sh"
for browser in chromium firefox-esr; do command -v $browser >/dev/null || skip "no $browser"; done

chromium_flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --enable-logging=stderr --user-data-dir="$work/chromium")
((EUID != 0)) || chromium_flags+=(--no-sandbox)
mkdir firefox
printf 'user_pref("%s", %s);\n' devtools.console.stdout.content true network.process.enabled false \
  network.dns.disabled true network.captive-portal-service.enabled false network.connectivity-service.enabled false >firefox/user.js

# frame NAME WIDTH: adds the page in ./stdout, with that function of the checks, to what the browsers open.
frames=0
frame() {
  {
    cat stdout
    echo "<script>$(cat "$fixtures/results/page_checks.js") addEventListener('load', () => setTimeout(check, 0, $1));</script>"
  } >"$((++frames)).html"
  echo "<iframe src=$frames.html width=$2 height=800></iframe>" >>frames.html
}
echo '<!DOCTYPE html><script>addEventListener("message", ({ data }) => console.log("outcome: " + data));</script>' >frames.html

odd='"</script><img src=x onerror=alert(1)><!--中"'
"$fixtures/results/make-run" results/one cases=400 rounds=21 shapes=true wrong=true "odd=$odd"
mkdir results/one/code
ptx() {
  printf '.visible .entry _Z7kernel0Pf(\n)\n{\n'
  printf "\t$1 %%f1, %%f2, %d;\n" $(seq 300)
  printf '\t%s %%f1, [%%rd1];\n\tret;\n}\n' "$2"
}
ptx add.f32 ld.param.f32 >results/one/code/v0.ptx
ptx mul.f32 ld.local.f32 >results/one/code/v1.ptx
exits 1 cubench report --format html
lacks stdout "<img"
frame reportPage 1300
frame reportPage 390
frame returningPage 1300

rm -r results/one
"$fixtures/results/make-run" results/one
"$fixtures/results/make-run" results/two day=2 scale=1.1
exits 0 cubench history 'op0*' --format html
frame historyPage 1300

# Whatever is selected, the page draws without an error.
for selection in "--metric bandwidth" "--metric phase.*" "--section code"; do
  read -ra words <<<"$selection"
  exits 0 cubench report "${words[@]}" --format html
  frame anyPage 800
done

# passes COMMAND...: the browser runs until every frame has told its outcome.
passes() {
  : >log
  "$@" "file://$work/frames.html" &>>log &
  local browser=$! tenths=0
  while (($(grep -ac 'outcome: ' log) < frames && ++tenths < 1800)); do sleep 0.1; done
  kill $browser
  wait $browser || true
  [[ $(grep -ac 'outcome: passed' log) == "$frames" ]] || fail "$*: $(grep -a 'outcome: ' log)"
}
rm stdout
passes chromium "${chromium_flags[@]}"
passes env HOME="$work" firefox-esr --headless --no-remote --profile "$work/firefox"
