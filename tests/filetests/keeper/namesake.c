// clang numbers static variables of one name, as LLVM does the pieces of a global. They are no heirs.
// RUN: PW_RUN='optimizer-last=print<pw-survival>' %clang -O2 -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: {{^audit +0 +0 +0 +0 +[1-9] +0$}}
#include <passwright.h>
void use(int *);
void f(void) {
  { PW_FACT(audit) static int buffer[4]; buffer[0] = 1; }
  { static int buffer[4]; use(buffer); }
}
