// The only cycle here is in the initializer, and the claim is not about that.
// RUN: PW_RUN='start=print<pw-facts>,print<pw-survival>' %clang -fplugin=%frontend -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='bound ='
#include <passwright.h>
int busy(void);
#define LOCK() ({ while (busy()) {} 1; })

void f(void) {
  // CHECK: initializer.c:[[@LINE+1]]: warning: fact `bound` was not set: `PW_LOOP` could mean either of two loops
  PW_LOOP(bound, 1) for (int held = LOCK(); held; held = 0) return;
}

// A fact that is set nowhere is counted too.
// CHECK: {{^folded +0 +0 +0 +0 +0 +1$}}
enum { LIMIT PW_FACT(folded) = 3 };
