// Labels and bounds come through instrumentation, and through the new locations of profiling.
// RUN: for flags in -fsanitize=address -fsanitize=thread -fsanitize=memory -fsanitize=undefined -fprofile-generate \
// RUN:     '-fprofile-instr-generate -fcoverage-mapping' '-g -fdebug-info-for-profiling'; do \
// RUN:   %clang -O2 $flags -fno-sanitize-ignorelist -S -emit-llvm %s -o %t.ll 2>&1 | not grep .; FileCheck %s <%t.ll; \
// RUN:   %opt -passes='print<pw-facts>' -disable-output %t.ll 2>&1 | grep ': bound = ' | not grep stale; done
// RUN: FileCheck %s --check-prefix=VECTOR <%t.ll

#include <passwright.h>

// CHECK-LABEL: @copy(
// CHECK: call {{.*}}memcpy{{.*}} !pw.audit
void copy(char *to, const char *from, long n) { PW_STMT(audit) __builtin_memcpy(to, from, n); }

// CHECK-LABEL: @publish(
// CHECK: {{store atomic|atomic32_store}}{{.*}} !pw.audit
void publish(int *flag) { PW_STMT(audit) __atomic_store_n(flag, 1, __ATOMIC_RELEASE); }

// VECTOR: store <{{.*}} !pw.audit
void add(unsigned *restrict a, const unsigned *restrict b, int n) {
  PW_LOOP(bound, 1000) for (int i = 0; i < n; i++) PW_STMT(audit) a[i] += b[i];
}
