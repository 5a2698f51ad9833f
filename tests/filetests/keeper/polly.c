// Polly writes the nest anew, and no label or bound can follow it there.
// REQUIRES: polly
// RUN: PW_RUN='optimizer-last=pw-require<audit;bound>' not %clang -O3 -mllvm -polly -c %s -o %t.o 2>&1 | FileCheck %s

#include <passwright.h>

void multiply(double a[256][256], double b[256][256], double c[restrict 256][256]) {
  // CHECK-DAG: polly.c:[[@LINE+1]]: {{.*[Pp]olly.*}} fact `bound`
  PW_LOOP(bound, 256) for (int i = 0; i < 256; i++)
    for (int j = 0; j < 256; j++)
      for (int k = 0; k < 256; k++)
        // CHECK-DAG: polly.c:[[@LINE+1]]: {{.*[Pp]olly.*}} lost fact `audit` on a `store`
        PW_STMT(audit) c[i][j] += a[i][k] * b[k][j];
}
