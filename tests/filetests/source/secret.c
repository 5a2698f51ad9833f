// RUN: check() { clang -g -I%S/../../../include -fpass-plugin=%example(secret) -c %s -o %t.o "$@" 2>&1; }
// RUN: check -O1 | FileCheck %s --implicit-check-not=warning:
// RUN: check -O3 -fno-vectorize -fno-unroll-loops | FileCheck %s --check-prefixes=CHECK,O3 --implicit-check-not=warning:

#include <passwright.h>

struct key {
  int length;
  unsigned char bytes[16] PW_FACT(secret);
};
extern const unsigned char table[256];
void fail(void);

int lookup(const struct key *key, int i) {
  if (key->length == 0)
    fail();
  // CHECK: secret.c:[[@LINE+1]]:{{[0-9]+}}: warning: this address depends on a secret
  return table[key->bytes[i]];
}

void compare(int guess, int pin PW_FACT(secret)) {
  // CHECK: secret.c:[[@LINE+1]]:{{[0-9]+}}: warning: this branch depends on a secret
  if (guess != pin)
    fail();
}

// Unrolling makes four loads of this one, which get one warning.
int rounds(unsigned key PW_FACT(secret)) {
  int sum = 0;
#pragma unroll
  for (int i = 0; i < 4; i++)
    // CHECK: secret.c:[[@LINE+1]]:{{[0-9]+}}: warning: this address depends on a secret
    sum += table[key >> 8 * i & 255];
  return sum;
}

// At -O1 this is a select, which takes the same time either way. Unswitching makes a branch of it.
void choose(unsigned *restrict to, const unsigned *from, int n, int bit PW_FACT(secret)) {
  // O3: secret.c:{{[0-9]+}}:{{[0-9]+}}: warning: this branch depends on a secret
  for (int i = 0; i < n; i++) {
    unsigned kept = to[i], new = from[i] * from[i];
    to[i] = bit ? new : kept;
  }
}
