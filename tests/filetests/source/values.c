// A fact on a variable or field goes to its values, and one on a statement goes no further.
// RUN: %clang -O2 -std=c99 -Wall -Wextra -Wpedantic -Werror -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not='!pw.'
// RUN: cc -std=c99 -Wall -Wextra -Wno-comment -Wpedantic -Werror -I%S/../../../include -c %s -o %t.o

// Strings, and with them the names of the program's own, come out as without annotations.
// RUN: mkdir %t.bare; for macro in FACT STMT LOOP; do echo "#define PW_$macro(...)"; done >%t.bare/passwright.h
// RUN: for flags in -O2 '-O2 -g'; do clang $flags -I%t.bare -c %s -o %t.plain.o; \
// RUN:   %clang $flags -c %s -o %t.o; cmp %t.plain.o %t.o; done

#include <passwright.h>

struct pair {
  int open, hidden PW_FACT(secret, "why");
};
int puts(const char *);
void sink(int);

// CHECK: mul {{.*}} !pw.secret
int through_a_local_struct(int x, int y) {
  struct pair p;
  p.open = x + y;
  p.hidden = x * y;
  puts("first");
  return p.open ^ p.hidden;
}

// CHECK: call void @sink({{.*}} !pw.audit
void computed_before(int x, int y) {
  int product = x * y;
  PW_STMT(audit, "only the call") sink(product);
  puts("second");
}
