// REQUIRES: afl
// RUN: edges() { echo $1 | afl-showmap -q -o %t.map -- %t; md5sum <%t.map; }
// RUN: paths() {
// RUN:   clang "$@" -fpass-plugin=%example(afl_coverage) -c %s -o %t.o
// RUN:   cc %t.o /usr/lib/afl/afl-compiler-rt.o -o %t
// RUN:   for input in x a ab x; do edges $input; done | sort -u | wc -l
// RUN: }
// RUN: test $(paths -O0) = 3
// RUN: test $(paths -O2 -g -Xclang -stats-file=%t.json) = 3
// RUN: grep '"afl-coverage.blocks": [1-9]' %t.json

// RUN: echo 'fun:par*' >%t.list
// RUN: test $(AFL_LLVM_DENYLIST=%t.list paths -O0) = 1
// RUN: AFL_LLVM_DENYLIST=%t.none not clang -fpass-plugin=%example(afl_coverage) -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: t.none: No such file

#include <stdio.h>

void parse(void) {
  if (getchar() == 'a' && getchar() == 'b')
    puts("deep");
}

int main(void) { parse(); }
