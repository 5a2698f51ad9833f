// RUN: clang -O1 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: opt -load-pass-plugin=%example(hoist) -passes='mem2reg,loop-mssa(hoist)' -S %t.ll -o %t.out.ll
// RUN: FileCheck %s < %t.out.ll
// RUN: clang -w %t.out.ll -o %t && %t | grep -x '150 0'
int printf(const char *, ...);
int scale = 3, total;

// CHECK-LABEL: @work(
// CHECK:      [[SCALE:%.*]] = load i32, ptr @scale
// CHECK-NEXT: mul nsw i32 [[SCALE]], %step
// CHECK:      for.cond:
// CHECK:      sdiv i32 %n, %divisor
// CHECK:      load i32, ptr @total
int work(int n, int step, int divisor) {
  int quotient = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      if (divisor)
        quotient = n / divisor;
      total += scale * step;
    }
  return quotient;
}

int main(void) {
  int quotient = work(5, 2, 0);
  printf("%d %d\n", total, quotient);
}
