// RUN: for flags in -O0 '-O2 -g'; do \
// RUN:   clang $flags -fpass-plugin=%example(outline) -S -emit-llvm %s -o %t.ll; \
// RUN:   FileCheck %s --implicit-check-not='@retry.loop' < %t.ll; \
// RUN:   clang -w %t.ll -o %t; %t | grep -x '6 7 3'; done
#include <setjmp.h>
int printf(const char *, ...);

// CHECK: define internal {{.*}} @factor.loop(
int factor(int product, int *other) {
  static void *volatile unused = &&never;
  for (int a = 2; a < 10; a++)
    for (int b = a; b < 10; b++)
      if (a * b == product)
        return *other = b, a;
  return 0;
never:
  return -1;
}

// A loop that calls setjmp needs its function's frame.
jmp_buf place;
int retry(void) {
  volatile int tries = 0;
  for (;;)
    if (!setjmp(place))
      break;
  if (++tries < 3)
    longjmp(place, 1);
  return tries;
}

int main(int count, char **arguments) {
  int b, a = factor(41 + count, &b);
  printf("%d %d %d\n", a, b, retry());
}
