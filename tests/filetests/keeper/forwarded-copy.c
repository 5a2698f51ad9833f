// Rules `forwarded copy` and `idiom`: the work of a copy or fill lives on in another call.
// RUN: PW_RUN='optimizer-last=pw-require<a>' %clang -O2 -S -emit-llvm %s -o - | FileCheck %s

#include <passwright.h>
typedef struct { int x[20]; } Big;

// CHECK-LABEL: @in_a_loop
// CHECK: @llvm.memcpy{{.*}} !pw.a
void in_a_loop(int *restrict to, int *restrict from, int n) {
  for (int i = 0, value; i < n; i++) {
    PW_STMT(a) value = from[i];
    to[i] = value;
  }
}

// CHECK-LABEL: @copied_twice
// CHECK: @llvm.memcpy{{.*}} !pw.a
void copied_twice(Big *restrict to, Big *restrict from) {
  Big temporary;
  PW_STMT(a) temporary = *from;
  *to = temporary;
}

// CHECK-LABEL: @filled_and_copied
// CHECK: @llvm.memset{{.*}} !pw.a
void filled_and_copied(Big *restrict to) {
  Big temporary;
  PW_STMT(a) __builtin_memset(&temporary, 0, sizeof temporary);
  *to = temporary;
}

// CHECK-LABEL: @cleared
// CHECK: @calloc{{.*}} !pw.a
void *cleared(long n) {
  void *memory = __builtin_malloc(n);
  PW_STMT(a) __builtin_memset(memory, 0, n);
  return memory;
}
