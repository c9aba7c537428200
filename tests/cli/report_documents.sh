# shellcheck shell=bash source-path=SCRIPTDIR
# What other tools make of the LaTeX and JUnit output, with names that are markup in either.
source "$(dirname "$0")/lib.sh"
for tool in pdflatex pdftotext xmllint; do command -v $tool >/dev/null || skip "no $tool"; done

odd='"[=<script>|a_b%#$&^~{\\input}\"`--中é\u001b[31m"'
"$fixtures/results/make-run" short cases=3 wrong=true "odd=$odd" "variants=[\"*a\", $odd]"
"$fixtures/results/make-run" long cases=150

compiles() {
  exits 0 pdflatex -interaction=nonstopmode -halt-on-error "$1.tex"
  pdftotext -layout "$1.pdf"
}
for run in short long; do
  cubench report $run --format latex >$run.tex || (($? == 1))
  compiles $run
done
holds short.txt '[=<script>|a'
holds short.txt '{\input}'
holds short.txt 'U+4E2D'
holds short.txt 'Test GPU'
grep -qE '^ *op149/plain/f32/1048576 +300 .*s +300 .*s +.*\[' long.txt || fail "a case is not one line"
holds short.txt 'element 7 is 3'

printf '%s\n' '\documentclass{article}\usepackage{booktabs,longtable}\begin{document}' \
  '\input{short}\input{long}The end.\end{document}' >paper.tex
compiles paper
holds paper.txt 'op149/plain'
holds paper.txt 'The end.'
lacks paper.txt 'kernels: 1 different'

exits 1 cubench report short --format junit --fail-on 'stack>0'
[[ $(xmllint --xpath 'concat(count(//failure), " ", /*/@failures)' stdout) == "2 2" ]] || fail "not two failures"
