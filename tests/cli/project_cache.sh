#!/usr/bin/env bash
# A project's compiles are reused in another run's copy, and never when anything that they read has changed.
source "$(dirname "$0")/lib.sh"

mkdir -p p/{first,second}
echo "// $work" >p/unique.h
echo '#define SIZE 1' >p/second/size.h
printf '#include "unique.h"\n#include <size.h>\nint size(void) { return SIZE; }\n' >p/size.c
printf '#include "unique.h"\nconst char* folder(void) { return FOLDER; }\n' >p/folder.c
cat >p/main.c <<'END'
#include <stdio.h>
#include "unique.h"
int size(void);
const char* folder(void);
int main(void) { printf("%d %s %d", size(), folder(), fopen(__FILE__, "r") != 0); }
END
printf '#include "unique.h"\n__global__ void k(const char** p) { *p = __FILE__; }\n' >p/k.cu
# shellcheck disable=SC2016 # make's variables
printf '%s\n' 'app: main.o size.o folder.o k.o ; nvcc $^ -o $@' \
  'folder.o: FLAGS = -DFOLDER=\"$(CURDIR)\"' \
  '%.o: %.c ; cc $(FLAGS) -I$(CURDIR)/first -I$(CURDIR)/second -MMD -c $(CURDIR)/$< && test -s $*.d' \
  'k.o: k.cu ; nvcc -c $(CURDIR)/$<' >p/Makefile

# builds RUN SIZE COMPILED [OPTION...]
builds() {
  exits 0 build_once p -t a=nvcc -o "$1" "${@:4}"
  json "[.rows[] | select(.metric == \"cpu_time\" and (.cached | not)) | .item] | join(\" \") == \"$3\""
  local folder=$PWD/$1/bin/0000-000/p
  [[ $(cd "$folder" && ./app) == "$2 $folder 1" ]] || fail "the program of $1 is stale"
}
builds cold 1 "folder.c k.cu main.c size.c (link)"
builds warm 1 "folder.c (link)"
json 'row("registers"; "^k"; "a").value > 0'
echo '#define SIZE 2' >p/second/size.h
builds changed 2 "folder.c size.c (link)"
echo '#define SIZE 3' >p/first/size.h
builds shadowed 3 "folder.c size.c (link)"
rm p/first/size.h
builds restored 2 "folder.c (link)"
builds uncached 2 "folder.c k.cu main.c size.c (link)" --no-cache

# Two copies lie in different folders, which must not make their kernels differ.
exits 0 build_once p -t a=nvcc -t b=nvcc -o twins
json 'row("code"; "^k"; "b").verdict == "identical" and (row("cpu_time"; "k.cu"; "b").cached | not)'
