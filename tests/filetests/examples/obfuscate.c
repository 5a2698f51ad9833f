// RUN: export PW_RUN=optimizer-last=obfuscate
// RUN: clang -O2 -fpass-plugin=%example(obfuscate) -S -emit-llvm %s -o - | FileCheck %s
// RUN: clang -O2 -g -fpass-plugin=%example(obfuscate) %s -o %t && clang %s -o %t.plain
// RUN: diff <(%t) <(%t.plain)
int printf(const char *, ...);
typedef unsigned char Bytes __attribute__((vector_size(4)));

// CHECK-LABEL: @sum(
// CHECK:      [[DIFFERING:%.*]] = xor i32
// CHECK-NEXT: [[CARRIES:%.*]] = and i32
// CHECK-NEXT: [[DOUBLED:%.*]] = add i32 [[CARRIES]], [[CARRIES]]
// CHECK-NEXT: add i32 [[DIFFERING]], [[DOUBLED]]
__attribute__((noinline)) unsigned sum(unsigned a, unsigned b) { return a + b; }

// CHECK-LABEL: @difference(
// CHECK: xor <4 x i8>
__attribute__((noinline)) Bytes difference(Bytes a, Bytes b) { return a - b; }

int main(void) {
  for (unsigned i = 0, a = 1, b = -1; i < 1000; i++, a = a * 69069 + 1, b = b * 33 ^ a)
    printf("%u %u\n", sum(a, b), (unsigned)difference((Bytes)a, (Bytes)b));
}
