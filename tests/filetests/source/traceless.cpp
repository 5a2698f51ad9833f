// Without its markers, the IR is that of unannotated source, down to the order of blocks and uses.
// RUN: ir() { clang -O2 -Xclang -disable-llvm-passes -Xclang -emit-llvm-uselists -I%S/../../../include "$@" -c -emit-llvm %s -o - | \
// RUN:   %opt -passes=pw-source,pw-strip -S | sed -n 's/[!#][0-9]*//g; /^define/,/^}/p'; }
// RUN: ir >%t.marked; ir -DBARE >%t.bare; grep -q landingpad %t.bare; diff %t.bare %t.marked

#ifdef BARE
#define PW_STMT(...)
#define PW_LOOP(...)
#else
#include <passwright.h>
#endif

struct Guard {
  ~Guard();
};
int next();

void behind_landing_pads() {
  Guard guard;
  next();
  PW_STMT(audit) next();
  PW_LOOP(bound, 9) while (next()) next();
}

int only_returns() {
  PW_LOOP(bound, 9) for (;;) {
    if (next())
      return 1;
    if (next())
      return 2;
    if (next())
      return 3;
  }
}

void ends_with_a_loop() {
  if (next())
    return;
  PW_LOOP(bound, 9) while (next()) {
    if (next())
      return;
    if (next())
      break;
  }
}

void ends_with_a_call() {
  if (next())
    return;
  if (next())
    return;
  PW_STMT(audit) PW_STMT(twice) next();
}
