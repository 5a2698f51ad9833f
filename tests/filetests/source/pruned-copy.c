// A copy of an inner loop can lose its back edge, and keep that of the loop around it.
// RUN: for flags in -O1 -O2 -Os '-O3 -DLARGE'; do \
// RUN:   PW_WARNINGS=0 PW_RUN=optimizer-last=pw-check-bounds %clang $flags -w %s -o %t; %t; done

#include <passwright.h>
volatile int port, done = 1, left;

#define TIMES_8(code) code code code code code code code code

// The keeper observes several loop passes at once in a large function.
#ifdef LARGE
__attribute__((noinline))
#endif
static inline void pump(int retry) {
#ifdef LARGE
  TIMES_8(TIMES_8(TIMES_8(TIMES_8(port = 1; port = 2;))))
#endif
  for (left = 50;;) {
    port = 0;
    PW_LOOP(bound, 3) for (;;) {
      if (--left <= 0)
        return;
      if (done)
        break;
      if (!retry || ++port > 2)
        return;
    }
  }
}

__attribute__((noinline)) void once(void) { pump(0); }

int main(int count, char **words) {
  once();
  pump(count);
}
