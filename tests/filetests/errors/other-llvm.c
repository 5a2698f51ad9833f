// A host that reports another major version refuses the plugin. No other LLVM need be installed:
// the preloaded library below only changes the number that the real one reports.

// RUN: cc -shared -fPIC %s -o %t.so
// RUN: not env LD_PRELOAD=%t.so %opt -passes=pw-origin /dev/null -o %t.out 2>&1 | FileCheck %s
// RUN: not env LD_PRELOAD=%t.so %clang -c %s -o %t.out 2>&1 | FileCheck %s
// RUN: not ls %t.out*

// CHECK: error: plugin `passwright` was built for LLVM {{[0-9]+}}, but this tool has LLVM 99; build it with the cargo feature `llvm99`
// CHECK-NOT: Stack dump

void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch) {
  *major = 99, *minor = *patch = 0;
}
