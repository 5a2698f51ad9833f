// A fact that finds no carrier gives a warning, and never stops the build.
// RUN: %clang -O2 -Werror -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: %clang -fprofile-instr-generate -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: clang -O2 -I%S/../../../include -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes=pw-source -S %t.ll -o %t.late.ll 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: not grep 'annotation\|pw\.marker' %t.late.ll

#include <passwright.h>

int next(void);

void f(void) {
  // CHECK: unplaced.c:[[@LINE+1]]: warning: fact `here` was not set: `PW_STMT` stands before a statement that has no instructions
  PW_STMT(here);
  // LATE: unplaced.c:[[@LINE+1]]: warning: fact `bound` was not set: other passes have changed this statement
  PW_LOOP(bound, 3) while (next()) {
    // This loop is on a way out, and so no part of the other in the IR.
    if (next())
      continue;
    while (next()) {}
    break;
  }
}
