// A function that takes over the work of an equal one loses its bound, also where no call shows the merge.
// RUN: for case in VARIADIC CALLERS_TOO; do \
// RUN:   clang -D$case -I%S/../../../include -O1 -Xclang -disable-llvm-passes -c -emit-llvm %s -o %t.bc; \
// RUN:   %opt -passes='default<O1>,mergefunc,function(pw-check-bounds)' %t.bc -o %t.out.bc 2>&1 | FileCheck %s; \
// RUN:   clang -w %t.out.bc -o %t; %t; done

// CHECK: warning: MergeFunctionsPass {{made|lost}} fact `bound`
#include <passwright.h>
#define APART __attribute__((noinline))
volatile int port;

#ifdef VARIADIC
APART void few(int n, ...) { PW_LOOP(bound, 3) for (int i = 0; i < n; i++) port = i; }
APART void many(int n, ...) { for (int i = 0; i < n; i++) port = i; }
#else
APART inline void few(int n) { PW_LOOP(bound, 3) for (int i = 0; i < n; i++) port = i; }
APART inline void many(int n) { for (int i = 0; i < n; i++) port = i; }
#endif

APART void first(int n) { port = 1; few(n); port = 2; }
APART void second(int n) { port = 1; many(n); port = 2; }
int main() { first(3), second(100); }
