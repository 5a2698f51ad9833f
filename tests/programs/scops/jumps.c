/* Control that comes back by longjmp. */
#include "watch.h"
#include <setjmp.h>

int maybe_repeated[4], maybe_skipped[4];
static jmp_buf again;
static int rounds;

int main(void) {
  WATCH(maybe_repeated), WATCH(maybe_skipped);
  setjmp(again);
  for (int i = 0; i < 4; i++) maybe_repeated[i]++;
  if (++rounds < 3) longjmp(again, 1);
  maybe_skipped[0]++;
  return 0;
}
