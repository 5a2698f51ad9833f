// A SCoP names a local array as the source does.
// REQUIRES: polly
// RUN: clang -g -c -emit-llvm %s -o %t.bc
// RUN: %opt -disable-output %t.bc '-passes=pw-report<scops;json=->' | FileCheck %s
// CHECK: "kind":"write","array":"squares"

int main(void) {
  int squares[8];
  for (int i = 0; i < 8; i++)
    squares[i] = i * i;
  return squares[0];
}
