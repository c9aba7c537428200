#!/usr/bin/env bash
# The rules of ARCHITECTURE.md on which part of the driver may know what.
source "$(dirname "$0")/lib.sh"

# A folder includes only folders of earlier layers.
declare -A layer
number=0
while read -r folders; do
  number=$((number + 1))
  for folder in $folders; do layer[$folder]=$number; done
done < <(sed -nE 's/^\| [0-9]+ \| ([^|]*)\|.*/\1/p' "$repo/ARCHITECTURE.md" | tr -d '`/,')

for path in "$repo"/driver/*/; do
  folder=$(basename "$path")
  [[ -v layer[$folder] ]] || fail "ARCHITECTURE.md does not list $folder/"
  while read -r used; do
    [[ $used == "$folder" || ${layer[$used]} -lt ${layer[$folder]} ]] || fail "$folder/ includes $used/"
  done < <(grep -rhoP '^#include "\K\w+(?=/)' "$path" | sort -u)
done

# only_in FOLDER WHAT PATTERN EXAMPLE: no code outside the folder matches the pattern, which the example does.
only_in() {
  grep -qP -- "$3" <<<"$4" || fail "the pattern misses: $4"
  ! grep -rnP --include='*.[ch]pp' --exclude-dir="$1" -- "^(?!\s*//).*(?:$3)" "$repo/driver" || fail "only $1/ may $2"
}
words='(?:\b(?:note|reason|cause|change)_text\([^;]*\)|(?:\.|->)(?:note|message|error|spoiled))'
only_in report 'look at wording' "$words(?:\.(?:find|starts_with|ends_with|substr)\w*\(| *[!=]= *\")" 'if (result.message == "no")'
only_in report 'look at wording' "\b(?:contains|found_in|find|find_all|split)\([\w\[\]]*${words}[,)]" 'contains(note_text(row), "loads")'
only_in toolchain 'ask which compiler it is' '(?:[!=]= *|(?:_with|contains|has|family_named)\([^;"]*)"(?:nvcc|clang)[-+]*"|"(?:nvcc|clang)" *[!=]=' \
  'tool.name == "clang"'
only_in toolchain 'know a family by its type' '#include "toolchain/(?:nvcc|clang|jit)|\bis_(?:nvcc|clang)\b' 'is_clang()'

# The driver must run on a host that has only the C and C++ runtimes.
! ldd "$build/cubench" | grep -vE 'vdso|ld-linux|lib(c|m|dl|pthread|resolv|stdc\+\+|gcc_s|asan|ubsan)\.so' || fail "it needs more libraries"
