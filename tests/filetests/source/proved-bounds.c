// Each bound is true of its loop in a real run, and is close.
// RUN: for level in -O2 -O3 -Os; do PW_RUN=optimizer-last=pw-check-bounds %clang $level %s -o %t 2>&1 | not grep .; %t; done
// RUN: PW_RUN='optimizer-last=print<pw-facts>' %clang -O2 --target=x86_64-linux-gnu -mavx2 -c %s -o %t.o 2>&1 \
// RUN:   | grep ': bound = ' | FileCheck %s

// A bound changes no code, also on a loop that clang gives no ID.
// RUN: mkdir %t.bare; echo '#define PW_LOOP(...)' >%t.bare/passwright.h
// RUN: for target in x86_64-linux-gnu aarch64-linux-gnu riscv32-none-elf; do \
// RUN:   clang -O2 --target=$target -I%t.bare -c %s -o %t.plain.o; %clang -O2 --target=$target -c %s -o %t.o; cmp %t.plain.o %t.o; done

#include <passwright.h>
#define CASE __attribute__((noinline))

volatile int busy, port;
CASE void work(int x) { port = x; }

// The unroller splits the loop at its two back edges, and unrolls the inner part in full.
// CHECK: 'retry': bound = 100{{$}}
CASE void retry(int n) {
  int tries = 0, i = 0;
  PW_LOOP(bound, 100) for (;;) {
    port = i;
    if (tries < 3 && busy)
      tries++;
    else if (tries = 0, ++i >= n)
      break;
  }
}

// The call is in the body, which the macro counts even if the call never returns.
// CHECK: 'rotated': bound = 63{{$}}
CASE void rotated(int n) { PW_LOOP(bound, 64) for (int i = 0; i < n; i++) work(i); }

// The vector loop, its vector epilogue and the scalar rest.
// CHECK-COUNT-3: 'vectorized': bound = {{[0-9][0-9]?$}}
CASE void vectorized(char *restrict a, const char *b, int n) {
  PW_LOOP(bound, 1000) for (int i = 0; i < n; i++) a[i] += b[i];
}

CASE void without_id(int *p, int n) {
  while (*p++) {
    work(0);
    PW_LOOP(bound, 4) while (*p++) {
      PW_LOOP(bound, 50) for (;;) {
        work(1);
        if (!n--)
          break;
      }
    }
  }
}

int main(void) {
  static char a[1000], b[1000];
  static int once[] = {1, 1, 0, 0};
  retry(100), rotated(64), without_id(once, 49);
  for (int n = 0; n <= 1000; n++)
    vectorized(a, b, n);
}
