// RUN: PW_RUN='start=print<static-calls>' clang -fpass-plugin=%example(count_static_calls) %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STATIC
// RUN: %t
// STATIC:      3 fibonacci
// STATIC-NEXT: 1 never
// STATIC-NOT:  indirect

// RUN: for level in -O0 -O2; do
// RUN:   PW_RUN=start=count-calls clang $level -g -fpass-plugin=%example(count_dynamic_calls) %s -o %t
// RUN:   %t | FileCheck %s
// RUN: done
// CHECK:      177 fibonacci
// CHECK-NEXT:   0 never
// CHECK-NEXT:   1 indirect
// CHECK-NEXT:   1 main

int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
void never(void) {}
void indirect(void) {}

int main(int argc, char **argv) {
  void (*volatile pointer)(void) = indirect;
  pointer();
  if (argc > 1)
    never();
  return fibonacci(10) != 55;
}
