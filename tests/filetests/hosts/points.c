// RUN: probe() { clang -fpass-plugin=%example(probe) -c %s -o %t.o "$@" 2>&1; }

// A function pass can stand at every point but the two for loops, in the pipeline's order.
// RUN: export PW_RUN=$(for point in start early-simplification peephole scalar-late cgscc-late \
// RUN:   optimizer-early vectorizer-start optimizer-last; do echo "$point=greet<word=$point>"; done)
// RUN: probe -O2 | uniq | FileCheck %s --check-prefixes=ALL,O2
// RUN: probe -O0 | sort | FileCheck %s --check-prefix=O0
// ALL: start sum
// ALL: early-simplification sum
// O2:  peephole sum
// ALL: scalar-late sum
// ALL: optimizer-early sum
// ALL: vectorizer-start sum
// ALL: optimizer-last sum
// O0-COUNT-7: sum

// RUN: PW_RUN='late-loop=each-loop loop-end=each-loop' probe -O2 | grep -c 'loop in sum' | grep -x 2
// RUN: PW_RUN='start=each-loop,each-scc' probe -O0 | FileCheck %s --check-prefix=SMALLER
// SMALLER: loop in sum
// SMALLER: scc of 1

// An optional pass is skipped at -O0.
// RUN: PW_RUN=start=doubling probe -O0 -Rpass=doubling | not grep remark
// RUN: PW_RUN=start=doubling probe -O2 -Rpass=doubling | FileCheck %s --check-prefix=REMARK

// The option takes the variable's place.
// RUN: probe -O2 -fplugin=%example(probe) -mllvm '-pw-run=start=greet<word=option;loud>' | diff - <(echo 'option sum!')

// Loading the ready-made plugin changes no code.
// RUN: unset PW_RUN; clang -O2 -g -c %s -o %t.plain.o; %clang -O2 -g -c %s -o %t.o; cmp %t.plain.o %t.o

int sum(const int *a, int n) {
  int s = 0;
  for (int i = 0; i < n; i++)
    // REMARK: points.c:[[@LINE+1]]:{{.*}} remark: made a shift of a product [-Rpass=doubling]
    s += a[i] * 2;
  return s;
}
