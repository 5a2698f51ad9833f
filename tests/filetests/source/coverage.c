// Folding the markers changes no count, and the profile fits the next compilation.
// RUN: test -n "$(find "$(clang -print-resource-dir)" -name 'libclang_rt.profile*')" || exit 0
// RUN: mcdc=$(clang --help | grep -o -- -fcoverage-mcdc | head -n 1 || true)
// RUN: counts() { clang -I%S/../../../include -fprofile-instr-generate=%t.raw -fcoverage-mapping "$@" %s -o %t; \
// RUN:   %t; llvm-profdata merge %t.raw -o %t.data; \
// RUN:   llvm-cov show --show-branches=count ${mcdc:+--show-mcdc} %t -instr-profile=%t.data %s; }
// RUN: for flags in "-O0 -xc++ $mcdc" "-O2 -xc $mcdc" "-O2 -xc++"; do \
// RUN:   counts $flags >%t.plain; counts $flags -fpass-plugin=%plugin >%t.folded; \
// RUN:   diff %t.plain %t.folded; FileCheck %s <%t.folded; done
// RUN: PW_RUN='start=print<pw-facts>' %clang -O2 -xc++ -Werror -fprofile-instr-use=%t.data -c %s -o %t.o 2>&1 | grep 'bound = 10$'

#include <passwright.h>

volatile int sink;

int main(void) {
  PW_LOOP(bound, 10) for (int i = 0; i < 10; i++) {
    if (i > 2 && i & 1)
      PW_STMT(skips) continue;
    // CHECK: {{^ *}}[[@LINE+1]]|{{ *}}6|
    PW_STMT(stores) sink = i;
    PW_LOOP(bound, 3) do {
      // CHECK: {{^ *}}[[@LINE+1]]|{{ *}}18|
      sink = sink + 1;
    } while (sink < i + 3);
  }
  // CHECK: {{^ *}}[[@LINE+1]]|{{ *}}1|
  return 0;
}
