// RUN: clang -g -fpass-plugin=%example(specialize) -S -emit-llvm %s -o - | FileCheck %s
// RUN: for level in -O0 -O2; do clang $level -fpass-plugin=%example(specialize) %s -o %t; \
// RUN:   %t | grep -x '12 15 8 7'; done
#include <stdarg.h>
int printf(const char *, ...);

struct Row {
  long cells[4];
};
static const struct Row row = {{1, 2, 3, 4}};

// Two calls share one copy.
// CHECK-DAG: define internal i64 @scale.specialized(ptr noundef byval(%struct.Row) align 8 %0, i32 noundef %1)
// CHECK-DAG: call i64 @scale.specialized(
// CHECK-DAG: call i64 @scale.specialized(
long scale(int by, struct Row r, int add) { return (r.cells[3] += add) * by; }

// CHECK-DAG: call i32 (...) @last.specialized(i32 noundef 7, i32 noundef 8)
int last(int count, ...) {
  va_list list;
  va_start(list, count);
  int value = 0;
  while (count--)
    value = va_arg(list, int);
  va_end(list);
  return value;
}

// CHECK-DAG: call i32 @replaceable(i32 noundef 7)
__attribute__((weak)) int replaceable(int x) { return x; }

int main(int count, char **arguments) {
  printf("%ld %ld %d %d\n", scale(3, row, count - 1), scale(3, row, count), last(2, 7, 8),
         replaceable(7));
}
