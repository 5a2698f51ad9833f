/* A library variable that changes unseen, and an abort that is never reached. */
#include "watch.h"
#include <stdlib.h>
#include <unistd.h>

int maybe_options[4], maybe_after[4], flag[1] = {1};

static void finish(void) { exit(0); }

int main(void) {
  WATCH(maybe_options), WATCH(maybe_after);
  char *words[] = {"program", "-a", NULL};
  int before = optind;
  getopt(2, words, "a");
  for (int i = before, after = optind; i < after; i++) maybe_options[i]++;
  if (flag[0]) {
    finish();
    abort();
  }
  maybe_after[0]++;
  return 0;
}
