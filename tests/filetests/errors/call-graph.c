// While LLVM walks the call graph, a new call to an unrelated definition would crash it.
// RUN: not env PW_RUN=scalar-late=call-hook clang -O2 -fpass-plugin=%example(probe) -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: error: pass `call-hook` failed on function `main`: it made `main` refer to `hook`

// Anywhere else it is fine.
// RUN: PW_RUN=optimizer-last=call-hook clang -O2 -fpass-plugin=%example(probe) %s -o %t
// RUN: %t | grep -x hooked

int puts(const char *);
void hook(void) { puts("hooked"); }
int main(void) {}
