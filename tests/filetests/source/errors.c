// RUN: compile() { clang -O2 -I%S/../../../include -fpass-plugin=%example(secret) -c %s -o %t.o "$@" 2>&1; }
// RUN: for case in NEGATIVE TEXT EXTRA PLACE ADDRESS; do \
// RUN:   if compile -D$case >%t.err; then false; fi; FileCheck %s --check-prefix=$case <%t.err; not ls %t.o; done
// RUN: compile -DONCE | FileCheck %s --check-prefix=ONCE
// RUN: %opt -passes='print<pw-facts>' -disable-output <(%clang -DONCE -w -S -emit-llvm %s -o -) 2>&1 | not grep bound

#include <passwright.h>

int next(void), global;

void f(void) {
#ifdef NEGATIVE
  // NEGATIVE: error: {{.*}}errors.c:[[@LINE+1]]: fact `bound`: its arguments do not fit: invalid value: integer `-1`, expected u64
  PW_LOOP(bound, -1) while (next()) {}
#elif TEXT
  // TEXT: errors.c:[[@LINE+1]]: fact `bound`: its arguments do not fit: invalid type: string "ten"
  PW_LOOP(bound, "ten") while (next()) {}
#elif EXTRA
  // EXTRA: errors.c:[[@LINE+1]]: fact `secret`: its arguments do not fit
  int x PW_FACT(secret, 1, 2) = next();
#elif PLACE
  // PLACE: errors.c:[[@LINE+1]]: fact `bound`: it goes on a loop, with `PW_LOOP`
  PW_STMT(bound, 3) while (next()) {}
#elif ADDRESS
  // ADDRESS: errors.c:[[@LINE+1]]: fact `where`: argument 1 is no integer, `float`, `double` or `char` string
  PW_STMT(where, &global) next();
#elif ONCE
  // The bound must not land on the inner loop.
  // ONCE: errors.c:[[@LINE+1]]: warning: fact `bound` was not set: `PW_LOOP` stands before no loop that can repeat
  PW_LOOP(bound, 1) for (;;) {
    while (next()) {}
    break;
  }
#endif
}
