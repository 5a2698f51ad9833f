// Loops that lack the form which their IR suggests. Each gets a true bound, or a warning.
// RUN: for flags in -O0 -O2 '-O2 -std=gnu99' '-O2 -g' '-O2 -x c++'; do \
// RUN:   PW_WARNINGS=9 PW_RUN=optimizer-last=pw-check-bounds %clang -w $flags -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not='not set'; \
// RUN:   c++ %t.o -o %t; %t; done
// RUN: PW_RUN='start=print<pw-facts>' %clang -w -O2 -c %s -o %t.o 2>&1 | grep ': bound = ' | FileCheck %s --check-prefix=START
// RUN: PW_RUN='optimizer-last=print<pw-facts>' %clang -w -O2 -c %s -o %t.o 2>&1 | grep ': bound = ' | FileCheck %s --check-prefix=LAST

#include <passwright.h>
#include <setjmp.h>
#define CASE __attribute__((noinline)) void

volatile int port, left, yes = 1, no;
jmp_buf back;

CASE label_first(void) {
  // CHECK: forms.c:[[@LINE+1]]: warning: fact `bound` was not set: `PW_LOOP` could mean either of two loops
  PW_LOOP(bound, 2) retry: for (int i = 0; i < 2; i++) if (left-- > 0) goto retry;
}

CASE label_and_continue(void) {
  // CHECK: forms.c:[[@LINE+1]]: warning: fact `bound` was not set: `PW_LOOP` could mean either of two loops
  PW_LOOP(bound, 1) retry: for (;;) { if (no) continue; if (left-- <= 0) break; goto retry; }
}

CASE entered_again(void) {
  int i = 0;
  // CHECK: forms.c:[[@LINE+1]]: warning: fact `bound` was not set: a jump from outside enters this loop
  PW_LOOP(bound, 2) while (i < 2) { middle: i++; }
  if (left-- > 0) { i = 0; goto middle; }
}

CASE in_the_initializer(void) {
  // CHECK: forms.c:[[@LINE+1]]: warning: fact `bound` was not set: `PW_LOOP` could mean either of two loops
  PW_LOOP(bound, 1) for (({ while (left-- > 0) {} }); no;) port = 1;
}

CASE never_repeats(void) {
  // CHECK: forms.c:[[@LINE+1]]: warning: fact `bound` was not set: `PW_LOOP` stands before no loop that can repeat
  PW_LOOP(bound, 3) while (yes) { port = 1; PW_STMT(first) break; }
}

// START: 'ends_with_a_do': bound = 9{{$}}
CASE ends_with_a_do(void) {
  PW_LOOP(bound, 9) while (left-- > 0) {
    int pairs = 2;
    if (yes) goto second;
    do { port = 1; second: port = 2; } while (--pairs);
  }
}

// START: 'tested_last': bound = 8{{$}}
CASE tested_last(void) { PW_LOOP(bound, 9) do port = 1; while (--left); }

// START: 'inner_on_a_way_out': bound = 9{{$}}
CASE inner_on_a_way_out(void) {
  PW_LOOP(bound, 9) for (;;) if (--left <= 0) { while (no) {} return; }
}

CASE watchdog(void) { if (!left--) longjmp(back, 1); }

// The tenth round ends in the condition.
// LAST: 'abandoned': bound = 9{{$}}
CASE abandoned(void) { PW_LOOP(bound, 9) while (({ if (no) return; watchdog(); 1; })) port = 1; }

// LAST: 'abandoned_for': bound = 9{{$}}
CASE abandoned_for(void) { PW_LOOP(bound, 9) for (int i = 0; ({ if (!yes) return; watchdog(); 1; }); i++) port = i; }

// A round that ends in this call has begun to run the body.
// LAST: 'call_in_the_body': bound = 8{{$}}
CASE call_in_the_body(void) { PW_LOOP(bound, 9) while (yes) watchdog(); }

int main(void) {
  void (*const cases[])(void) = {label_first, label_and_continue, entered_again, in_the_initializer, never_repeats,
                                 ends_with_a_do, tested_last, inner_on_a_way_out, abandoned, abandoned_for};
  for (volatile unsigned i = 0; i < sizeof cases / sizeof *cases; i++)
    if (left = 9, !setjmp(back))
      cases[i]();
}
