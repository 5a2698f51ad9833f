// The user hears of what a macro stated and LLVM lost. Only `pw-require` stops the build.
// RUN: %clang -O2 -Werror -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=WARN --implicit-check-not=told.c
// RUN: PW_WARNINGS=0 %clang -O2 -c %s -o %t.o 2>&1 | not grep .
// RUN: PW_RUN='optimizer-last=pw-require<audit>' %clang -O2 -c %s -o %t.o; rm %t.o
// RUN: PW_WARNINGS=0 PW_RUN='optimizer-last=pw-require<audit;bound>' not %clang -O2 -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s; not ls %t.o
// RUN: not %opt -passes=pw-require -disable-output </dev/null 2>&1 | grep 'name the facts'

// WARN-COUNT-3: told.c:{{[0-9]+}}: warning: {{.*}} fact `bound`
// WARN-NEXT: note: there are more such warnings; `pw-require<bound>` lists them all

#include <passwright.h>
void emit(int);

// CHECK-DAG: told.c:[[@LINE+1]]: LoopIdiomRecognizePass lost fact `bound` on a loop in function `a`
void a(int *p, int n) { PW_LOOP(bound, 64) for (int i = 0; i < n; i++) p[i] = 0; }
// CHECK-DAG: told.c:[[@LINE+1]]: {{.*}} lost fact `bound`
void b(int *p, int n) { PW_LOOP(bound, 64) for (int i = 0; i < n; i++) p[i] = -1; }

// The outer loop has no bound, and the two become one.
void c(volatile int *p) {
  for (;;)
    // CHECK-DAG: told.c:[[@LINE+1]]: SimplifyCFGPass made fact `bound` on a loop in function `c` stale
    PW_LOOP(bound, 3) do emit(1); while (*p);
}

// CHECK-DAG: told.c:[[@LINE+1]]: {{.*}} lost fact `bound`
void d(long *p, int n) { PW_LOOP(bound, 64) for (int i = 0; i < n; i++) p[i] = 0; }

// A loop that is unrolled in full needs no bound.
void e(int n) { PW_LOOP(bound, 2) for (int i = 0; i < 2; i++) PW_STMT(audit) emit(n); }
