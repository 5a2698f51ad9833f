// LLVM gives a loop at the top of an endless one the same header. Its bound goes on as an inner bound.
// RUN: for level in -O1 -O2 -O3 -Os -Oz; do \
// RUN:   PW_RUN='optimizer-last=pw-require<bound>,pw-check-bounds' %clang $level %s -o %t 2>&1 | not grep .; \
// RUN:   for task in 0 1 2 3 4; do %t $task 8; done; done
// RUN: PW_RUN='optimizer-last=print<pw-facts>,print<pw-survival>' %clang -Os -c %s -o %t.o 2>&1 | FileCheck %s

// One more iteration breaks the claim.
// RUN: PW_RUN=optimizer-last=pw-check-bounds %clang -O2 %s -o %t; not --crash %t 0 9 2>&1 | grep 'tested_last exceeded its bound of 7'

// A later step that knows nothing of it keeps it or makes it stale.
// RUN: %clang -O2 -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='default<O2>,pw-require<bound>,pw-check-bounds' %t.ll | clang -w -xir - -o %t; %t 0 8; not --crash %t 0 9
// RUN: sed 's/call void @wait_for_tick()/call void @work(i32 0)/' %t.ll | not %opt -passes='pw-require<bound>' -disable-output

#include <passwright.h>
#include <stdlib.h>
#define CASE __attribute__((noinline))

volatile int port, left, count, ticks;
CASE void work(int x) { port = x; }
CASE int more(void) { return --left > 0; }
CASE void wait_for_tick(void) {
  left = count;
  if (++ticks == 5)
    exit(0);
}

// CHECK: 'tested_last': inner-bound = {"back_edges":7,
CASE void tested_last(void) {
  for (;;) {
    PW_LOOP(bound, 8) do work(1); while (more());
    wait_for_tick();
  }
}

// CHECK: 'polling': inner-bound = {"back_edges":7,
CASE void polling(void) {
  for (;;) {
    PW_LOOP(bound, 7) while (--left > 0);
    wait_for_tick();
  }
}

// CHECK: 'counted': inner-bound = {"back_edges":79,
CASE void counted(void) {
  for (;;) {
    PW_LOOP(bound, 80) for (int i = 0; i < 80; i++) work(i);
    wait_for_tick();
  }
}

// CHECK: 'two_exits': inner-bound = {"back_edges":{{79|80}},
CASE void two_exits(void) {
  for (;;) {
    PW_LOOP(bound, 80) for (int i = 0; i < 80 && more(); i++) work(i);
    wait_for_tick();
  }
}

// CHECK: 'nested': inner-bound = {"back_edges":15,
CASE void nested(void) {
  for (;;) {
    PW_LOOP(bound, 2) do {
      PW_LOOP(bound, 8) do work(1); while (more());
      left = count;
    } while (++ticks % 2 && ticks < 4);
    ticks = ticks > 3 ? 4 : ticks;
    wait_for_tick();
  }
}

// CHECK: {{^bound +0 +0 +0 +1 +0 +0$}}
// CHECK: {{^inner-bound +5 +0 +0 +0 +0 +0$}}
int main(int argc, char **argv) {
  void (*const tasks[])(void) = {tested_last, polling, counted, two_exits, nested};
  left = count = atoi(argv[2]);
  tasks[atoi(argv[1])]();
}
