# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

# shellcheck source=/dev/null
source <(cubench completion bash)
offers() {
  local wanted=$1
  COMP_WORDS=(cubench "${@:2}")
  COMP_CWORD=$(($# - 1))
  _cubench
  [[ ${COMPREPLY[*]} == "$wanted" ]] || fail "${*:2} offers: ${COMPREPLY[*]}"
}
offers history his
offers "json junit" report out --format j
offers --noise compare --no
offers "" compare --baseline ""
offers zsh completion z
exits 2 cubench completion csh

for command in report compare history completion; do
  exits 0 cubench $command --help
  holds stdout "Examples:"
done

for shell in zsh fish; do command -v $shell >/dev/null || skip "no $shell"; done
cubench completion zsh >cubench.zsh
# shellcheck disable=SC2016 # zsh expands it
exits 0 zsh -fc 'compdef() { :; }; compadd() { print -- $@; }; source ./cubench.zsh
  words=(cubench report --sort ""); CURRENT=4; _cubench'
holds stdout "run change name value"
cubench completion fish >cubench.fish
HOME=$work exits 0 fish -c 'source cubench.fish; complete -C "cubench report --format la"'
holds stdout latex
