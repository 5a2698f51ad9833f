// Markers are read whatever the front end, or a pass before `start`, has added to them.
// RUN: check() { PW_RUN='start=print<pw-facts>' %clang "$@" -c %s -o %t.o 2>%t.facts; \
// RUN:   not grep warning %t.facts; FileCheck %s <%t.facts; }
// RUN: coverage='-fprofile-instr-generate -fcoverage-mapping'
// RUN: mcdc=$(clang --help | grep -o -- -fcoverage-mcdc | head -n 1 || true)
// RUN: for flags in "$coverage" "$coverage $mcdc" "$coverage $mcdc -mllvm -system-headers-coverage" \
// RUN:   --coverage -fprofile-generate -finstrument-functions -fsanitize=address,fuzzer-no-link \
// RUN:   -fsanitize=undefined,implicit-conversion -fsanitize=memory -fsanitize=thread \
// RUN:   -fsanitize=hwaddress -ftrivial-auto-var-init=pattern -fpseudo-probe-for-profiling; do \
// RUN:   check $flags -O0 -xc++ -g; check $flags -O2 -xc; check $flags -O0 -xc; check $flags -O2 -xc++ -g; done

#include <passwright.h>

int next(int);

// CHECK-DAG: bound = 11
// CHECK-DAG: bound = 12
// CHECK-DAG: bound = 13
// CHECK-DAG: bound = 14
// CHECK-DAG: bound = 15
// CHECK-DAG: stacked
// CHECK-DAG: leaves
// CHECK-DAG: last
int f(int n) {
  PW_LOOP(bound, 11) for (int i = n && next(0) ? 1 : next(1); i < n + 1; i++) next(i);
  PW_LOOP(bound, 12) PW_LOOP(stacked) while (next(n) && n) {
    PW_LOOP(bound, 14) do n++; while (next(n));
  }
  PW_LOOP(bound, 14) while (next(2));
  PW_LOOP(bound, 15) while (1) {
    if (next(3))
      PW_STMT(leaves) break;
  }
  PW_STMT(last) return next(4);
}
