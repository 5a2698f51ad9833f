// RUN: for level in -O0 -O2; do
// RUN:   PW_RUN=start=trace-calls clang $level -g -fpass-plugin=%example(trace_calls) %s -o %t
// RUN:   %t | FileCheck %s
// RUN: done
// CHECK:      main()
// CHECK-NEXT: mixed(12, -8000000000, _)
// CHECK-NEXT: 100%d()
// CHECK-NEXT: done

int puts(const char *);
void odd(void) __asm__("100%d");
void odd(void) {}
void mixed(int a, long long b, double c) { odd(); }

int main(void) {
  mixed(12, -8000000000, 0.5);
  puts("done");
}
