// Rule `folded`: a value that was folded into its user was not dead, and the user takes its label.
// RUN: %clang -O2 -S -emit-llvm %s -o - 2>&1 | FileCheck %s --implicit-check-not=warning

#include <passwright.h>
void leak(void), use(int);

// CHECK-LABEL: @masked(
// CHECK: {{and|icmp|trunc}} {{.*}} !pw.secret
void masked(const unsigned char *key) {
  int bit PW_FACT(secret) = (key[0] >> 3) & 1;
  if (bit)
    leak();
}

// CHECK-LABEL: @subtracted(
// CHECK: icmp eq {{.*}} !pw.secret
void subtracted(const int *key) {
  int difference PW_FACT(secret) = key[0] - key[1];
  if (difference == 0)
    leak();
}

// The value is still there, but the comparison no longer uses it.
// CHECK-LABEL: @used_twice(
// CHECK: icmp eq i8 {{.*}} !pw.secret
void used_twice(const unsigned char *key) {
  int wide PW_FACT(secret) = key[0];
  if (wide == 7)
    leak();
  use(wide);
}

typedef int Four __attribute__((vector_size(16)));

// CHECK-LABEL: @narrowed(
// CHECK: load i32, {{.*}} !pw.audit
int narrowed(Four *p) {
  Four all;
  PW_STMT(audit) all = *p;
  return all[1];
}
