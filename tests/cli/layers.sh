#!/usr/bin/env bash
# A folder of the driver includes only folders of earlier layers. ARCHITECTURE.md lists them in order.
source "$(dirname "$0")/lib.sh"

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

# The driver must run on a host that has only the C and C++ runtimes.
! ldd "$build/cubench" | grep -vE 'vdso|ld-linux|lib(c|m|dl|pthread|resolv|stdc\+\+|gcc_s|asan|ubsan)\.so' || fail "it needs more libraries"
