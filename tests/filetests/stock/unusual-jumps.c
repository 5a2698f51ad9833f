// Functions that LLVM lets nobody split or clone freely still get a report.
// REQUIRES: polly
// RUN: clang -g -c -emit-llvm %s -o %t.bc
// RUN: %opt -disable-output %t.bc '-passes=print<pw-scops;entry=main>' 2>&1 | FileCheck %s
// CHECK: Accesses in one call of main
// CHECK: plain[8] {{ *}}yes {{ *}}0 {{ *}}8

int plain[8], code[4];

static int fill(int n) {
  for (int i = 0; i < n; i++)
    plain[i] = i;
  return 0;
}

static int forward(int n) { __attribute__((musttail)) return fill(n); }

static void interpret(void) {
  void *next = &&step;
  int at = 0;
step:
  if (code[at++])
    next = &&done;
  goto *next;
done:;
}

int main(void) {
  forward(8);
  interpret();
}
