// A label does not go to another access of the same object, or another call of the same function.
// RUN: %clang -O2 -S -emit-llvm %s -o %t.ll
// RUN: FileCheck %s --implicit-check-not='pw.dead !' < %t.ll; not grep -E '(load|call) .*pw.a .*pw.b ' %t.ll

#include <passwright.h>
void emit(int);

void dead_code(int *p, volatile int *port) {
  for (int i = 0; i < 3; i++) {
    if (p[i])
      emit(1), *port = 1;
    if (i * i == 3)
      PW_STMT(dead) emit(2), *port = 2;
  }
}

// CHECK-DAG: @llvm.memset{{.*}} i8 0, {{.*}} !pw.a
// CHECK-DAG: @llvm.memset{{.*}} i8 1, {{.*}} !pw.b
void two_fills(char *p) {
  for (int i = 0; i < 500; i++) {
    PW_STMT(a) p[i] = 0;
    PW_STMT(b) p[i + 1000] = 1;
  }
}

// CHECK-DAG: load <8 x i32>{{.*}} !pw.a
// CHECK-DAG: load <8 x i32>{{.*}} !pw.b
void two_groups(int *restrict p, int *restrict q, int *from, long n, long k) {
  for (long i = 0; i < n; i++) {
    int w, x, y, z;
    PW_STMT(a) w = from[2 * i], x = from[2 * i + 1];
    PW_STMT(b) y = from[2 * i + k], z = from[2 * i + k + 1];
    p[i] = w * x, q[i] = y * z;
  }
}
