// In a real host too, the hooks run once, around all runs of the pass.
// RUN: for level in -O0 -O2; do for point in start scalar-late vectorizer-start optimizer-last; do \
// RUN:   PW_RUN=$point=hooks clang $level -fpass-plugin=%example(probe) -c %s -o %t.o 2>&1 \
// RUN:     | xargs | grep -x 'initialize run run finalize'; done; done
// RUN: clang -emit-llvm -c %s -o %t.bc
// RUN: opt -load-pass-plugin=%example(probe) -passes=hooks -disable-output %t.bc 2>&1 \
// RUN:   | xargs | grep -x 'initialize run run finalize'

void one(void) {}
void two(void) {}
