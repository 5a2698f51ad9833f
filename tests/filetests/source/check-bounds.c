// RUN: for point in start optimizer-last; do for level in -O0 -O2; do \
// RUN:   PW_RUN=$point=pw-check-bounds %clang $level %s -o %t; \
// RUN:   %t 10 5 1000; \
// RUN:   not --crash %t 11 5 1000 2>&1 | FileCheck %s --check-prefix=FOR; \
// RUN:   not --crash %t 10 6 1000 2>&1 | FileCheck %s --check-prefix=DO; \
// RUN:   not --crash %t 10 5 1100 2>&1 | FileCheck %s --check-prefix=WIDE; \
// RUN: done; done

// A pass that the keeper does not understand makes the bound stale, never false.
// RUN: %clang -O1 -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: %opt -passes='pw-source,function(sroa,loop(loop-rotate)),print<pw-facts>' %t.bc -o %t.known.bc 2>&1 | not grep stale
// RUN: %opt -passes='function(loop(loop-reduce)),print<pw-facts>' %t.known.bc -o /dev/null 2>&1 | grep "'sum': bound = 999 (stale)"
// RUN: opt -O2 %t.known.bc | %opt -passes='print<pw-facts>' -disable-output 2>&1 | grep "'sum': bound =" | not grep -v stale

// The warning names the place once, with and without debug info.
// RUN: for debug in -g0 -g; do \
// RUN:   %clang $debug -O1 -Xclang -disable-llvm-passes -emit-llvm -c %s -o - | %opt -passes='pw-source' | \
// RUN:   opt -passes=sroa | %opt -passes='pw-check-bounds' -disable-output 2>%t.err; \
// RUN:   grep 'check-bounds.c:.*is stale' %t.err; not grep 'check-bounds.c.*check-bounds.c' %t.err; \
// RUN: done

#include <passwright.h>

int atoi(const char *);
static volatile int sink;
int values[2000];

__attribute__((noinline)) int sum(int n) {
  int total = 0;
  // WIDE: check-bounds.c:[[@LINE+1]]: a loop in sum exceeded its bound
  PW_LOOP(bound, 1000) for (int i = 0; i < n; i++) total += values[i];
  return total;
}

int main(int argc, char **argv) {
  int first = atoi(argv[1]), second = atoi(argv[2]);
  // FOR: check-bounds.c:[[@LINE+1]]: a loop in main exceeded its bound
  PW_LOOP(bound, 10)
#pragma nounroll
  for (int i = 0; i < first; i++) sink = i;
  // DO: check-bounds.c:[[@LINE+1]]: a loop in main exceeded its bound of 4 back edges
  PW_LOOP(bound, 5) do sink = atoi(argv[1]); while (--second);
  return sum(atoi(argv[argc - 1]));
}
