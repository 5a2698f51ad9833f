// Shapes in which a bound could land on a loop that runs longer. None may trip the check.
// RUN: %clang -O1 -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: for passes in 'function(sroa),ipsccp' 'function(sroa),mergefunc' 'default<O2>' 'default<O3>'; do \
// RUN:   %opt "-passes=pw-source,$passes,pw-check-bounds" %t.bc -o %t.checked.bc; clang %t.checked.bc -o %t; %t; done
// RUN: %opt '-passes=pw-source,print<pw-facts>' %t.bc -disable-output 2>&1 | grep "constructed': bound = 2"

#include <passwright.h>
#define CASE extern "C" __attribute__((noinline))

static volatile int sink;

// The cycle has two ways in, until the constant closes one.
static __attribute__((noinline)) void cycle(int side, int n) {
  PW_LOOP(bound, 2) for (int round = 0; round < 2; round++) {
    int i = 0;
    if (side)
      goto second;
  first:
    sink = i;
  second:
    if (++i < n)
      goto first;
  }
}

// Equal code, with different bounds.
static __attribute__((noinline)) void few(int n) { PW_LOOP(bound, 3) while (n--) sink = n; }
static __attribute__((noinline)) void many(int n) { PW_LOOP(bound, 100) while (n--) sink = n; }

struct Item {
  Item() { sink = 1; }
};
CASE void constructed(int n) { PW_LOOP(bound, 2) for (Item items[100]; n < 2; n++) sink = n; }

// The outer header is empty, so the two loops can become one.
CASE void nested(int rounds) {
  int i = 0;
  PW_LOOP(bound, 5) do {
    PW_LOOP(bound, 10) do sink = i; while (++i % 10);
  } while (i < rounds * 10);
}

int main(int argc, char **) {
  cycle(0, argc * 100), few(argc * 3), many(argc * 100), constructed(argc - 1), nested(argc * 5);
}
