// With the front-end plugin, a macro on what the IR does not show gives facts, in C and in C++.
// RUN: for language in c c++; do for debug in -g0 -g; do \
// RUN:   %clang -fplugin=%frontend -x $language $debug -Wall -Werror -S -emit-llvm %s -o - 2>%t.said | \
// RUN:     FileCheck %s --implicit-check-not='{{(load|store|call) .*!pw\.|annotation|llvm.assume|pw.notes}}'; \
// RUN:   not grep . %t.said; done; done

// The object is that of unannotated source.
// RUN: mkdir %t.bare; echo '#define PW_FACT(...)' >%t.bare/passwright.h
// RUN: for language in c c++; do for flags in -O0 -O2 '-O2 -g' '-O1 -fsanitize=address' '-O1 -fsanitize=undefined'; do \
// RUN:   clang -x $language $flags -I%t.bare -c %s -o %t.plain.o; \
// RUN:   %clang -fplugin=%frontend -x $language $flags -c %s -o %t.o; cmp %t.plain.o %t.o; done; done

// A mark would cost an access its checks, so there the user is told instead.
// RUN: %clang -fplugin=%frontend -fsanitize=undefined -c %s -o %t.o 2>&1 | grep 'warning: fact `mode` was not set: with this sanitizer'

// The rest of a copy is not what the macro is about.
// RUN: PW_RUN='start=print<pw-facts>' %clang -fplugin=%frontend -c %s -o %t.o 2>&1 | grep "'copied': part = .*derived"

// The plugin does no harm by itself.
// RUN: clang -fplugin=%frontend -I%S/../../../include -c %s -o %t.o; llvm-nm -u %t.o | not grep -i 'pw\|builtin'

#include <passwright.h>
#ifdef __cplusplus
extern "C" {
#endif

// CHECK-DAG: @pool = {{.*}} !pw.octet
// CHECK-DAG: @elsewhere = external {{.*}} !pw.shared
typedef unsigned char byte PW_FACT(octet);
typedef byte alias;
alias pool[4];
extern int elsewhere PW_FACT(shared, 3);

// CHECK-LABEL: @through_a_typedef(
int through_a_typedef(const alias *from, byte *to, char *plain) {
  // CHECK: load i8, {{.*}} !pw.octet
  // CHECK: store i8 {{.*}} !pw.octet
  to[1] = *from;
  // CHECK: store volatile i8 1, {{.*}} !pw.octet
  *(volatile byte *)0x4000 = 1;
  // CHECK: load i32, ptr @elsewhere, {{.*}} !pw.shared
  return *plain + elsewhere;
}

struct PW_FACT(whole) key {
  int k;
};
enum PW_FACT(choice) colour { RED, GREEN };

// CHECK-LABEL: @of_a_type(
int of_a_type(struct key *key, enum colour *colour) {
  // CHECK: load i32, {{.*}} !pw.whole
  // CHECK: load i32, {{.*}} !pw.choice
  return key->k + *colour;
}

struct flags {
  unsigned mode : 3 PW_FACT(mode), open : 1;
};

// CHECK-LABEL: @bits(
int bits(struct flags *flags) {
  // CHECK: load i8, {{.*}} !pw.mode
  // CHECK: store i8 {{.*}} !pw.mode
  flags->mode = flags->open;
  flags->open = 0;
  // CHECK: load i8, {{.*}} !pw.mode
  return flags->mode;
}

struct pair {
  long long open, hidden PW_FACT(part);
};
struct outer {
  struct pair pairs[4];
};

// CHECK-LABEL: @copied(
void copied(struct outer *to, struct outer *from) {
  // CHECK: call void @llvm.memcpy{{.*}} !pw.part
  *to = *from;
}

typedef struct {
  int low, high;
} span PW_FACT(range);
typedef short block[8] PW_FACT(cipher);

// CHECK-LABEL: @parts(
int parts(span *span, block decayed, block *whole) {
  // CHECK: load i32, {{.*}} !pw.range
  // CHECK: load i16, {{.*}} !pw.cipher
  // CHECK: load i16, {{.*}} !pw.cipher
  return span->high + decayed[1] + (*whole)[2];
}

PW_FACT(imported) int declared(void);
int caller(void) { return declared(); }
// CHECK: declare {{.*}}!pw.imported {{.*}}@declared(

#ifdef __cplusplus
}
#endif
