// A statement's fact stays off the handlers and destructors around it, and reaches its own.
// RUN: %clang -O0 -Werror -S -emit-llvm %s -o - | sed -z 's/\n *to label/ to label/g' >%t.ll
// RUN: grep '^  .*@outside(' %t.ll | not grep pw.audit
// RUN: grep '^  .*@inside(' %t.ll | not grep -v pw.audit
// RUN: %opt -passes='print<pw-facts>' -disable-output %t.ll 2>&1 | FileCheck %s

#include <passwright.h>

extern "C" {
int inside();
int outside();

struct Guard {
  __attribute__((always_inline)) ~Guard() { outside(); }
};

void handler_around() {
  try {
    PW_STMT(audit) inside();
    outside();
  } catch (int) {
    outside();
  }
  outside();
}

int only_jumps_lead_on() {
  for (;; outside())
    try {
      PW_STMT(audit) if (inside()) continue;
      return outside();
    } catch (...) {
      outside();
    }
}

void destructor_around() {
  Guard guard;
  PW_STMT(audit) inside();
}

int handlers_within() {
  try {
    PW_STMT(audit) try {
      inside();
    } catch (int) {
      if (inside())
        return inside();
    } catch (long) {
      inside();
    }
  } catch (char) {
    outside();
  }
  return outside();
}

void entered_in_the_middle() {
  if (outside())
    goto middle;
  PW_STMT(audit) {
    return;
  middle:
    inside();
  }
  outside();
}

void endless() {
  PW_STMT(audit) for (;;) try { inside(); } catch (...) { inside(); }
}

// The later loop is no second candidate.
// CHECK: of 'loop_in_try': bound = 3
void loop_in_try() {
  try {
    PW_LOOP(bound, 3) while (outside()) {}
  } catch (int) {
  }
  while (outside()) {}
}
}
