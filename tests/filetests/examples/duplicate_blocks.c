// RUN: clang -O1 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm -g %s -o %t.ll
// RUN: run() { opt -load-pass-plugin=%example(duplicate_blocks) -passes=mem2reg,$1 -S %t.ll; }
// RUN: run duplicate-blocks | tee %t.twice.ll | FileCheck %s --check-prefix=TWICE
// RUN: sed '/^@coin/s/false/true/' %t.twice.ll > %t.flipped.ll
// RUN: run duplicate-blocks,merge-blocks | tee %t.once.ll | FileCheck %s --check-prefix=ONCE
// RUN: for form in twice flipped once; do clang -w %t.$form.ll -o %t; %t | grep -x '111 9'; done
int printf(const char *, ...);

// TWICE-LABEL: @steps(
// TWICE-COUNT-2: mul nsw i32 3
// ONCE-LABEL: @steps(
// ONCE: mul nsw i32 3
// ONCE-NOT: mul nsw i32 3
int steps(int n) {
  int count = 0;
  for (; n != 1; count++)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return count;
}

// Arms that differ in one operand are no twins.
// ONCE-LABEL: @near(
// ONCE: add nsw i32 %x, 1
// ONCE: add nsw i32 %x, 2
int near(int x) { return x > 5 ? x + 1 : x + 2; }

int main(void) { printf("%d %d\n", steps(27), near(6) + near(0)); }
