/* Accesses that no static count can get right, next to some that stay exact. */
#include "watch.h"
#include <stdint.h>
#include <stdlib.h>

int data[16], conditions[16], beside[16], before[8], tested[4];
int maybe_index[16], maybe_branch[16], maybe_bound[16], maybe_search[16], maybe_recursive[16];
int maybe_callback[16], maybe_pointed[16], maybe_stored[16], maybe_initializer[16], maybe_left[16];
int maybe_right[16], maybe_integer[16], maybe_sorted[16], maybe_wraps[256], maybe_goto[16];
int maybe_swap_a[16], maybe_swap_b[16], maybe_returned[16], maybe_global_bound[16], maybe_late[16];
int maybe_exiting[16], maybe_constructed[4], maybe_short[16], maybe_unsigned[16], maybe_guarded[4];
int maybe_product[100], maybe_aliased[4], maybe_narrow[256], maybe_at_exit[2];
int maybe_merged[17], maybe_left_early[12];
int *stored, *initialized = maybe_initializer + 1, changing = 3;
extern int alias[4] __attribute__((alias("maybe_aliased")));

static void recurse(int n, int *v) {
  if (n) v[n]++, recurse(n - 1, v);
}
static void callback(int *v) { v[1]++, maybe_callback[2]++; }
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int *advance(int *v, int n) { return n ? advance(v + 1, n - 1) : v; }
static void stop_at(int i) {
  if (i == 5) exit(0);
}
static void fill(unsigned char n, int *v) {
  for (int i = 0; i < n; i++) v[i] = 0;
}
static void below(int n, int *v) {
  for (int i = 0; i < 16; i++)
    if ((unsigned)(i + n) < 8) v[i]++;
}
/* Polly finds a SCoP that starts with the first inner loop, which is not affine, and ends after it. */
static void leave_early(int n, int *v) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < (n / 3 < 12 ? n / 3 : 12); j++) v[j]++;
    for (int j = 0; j < 4; j++)
      if (i + j > 9) return;
  }
}
static void last_words(void) { maybe_at_exit[0]++; }
__attribute__((constructor)) static void construct(void) {
  WATCH(maybe_constructed);
  maybe_constructed[1]++;
}

int main(void) {
  WATCH(data), WATCH(conditions), WATCH(beside), WATCH(before), WATCH(tested), WATCH(maybe_index);
  WATCH(maybe_branch), WATCH(maybe_bound), WATCH(maybe_search), WATCH(maybe_recursive);
  WATCH(maybe_callback), WATCH(maybe_pointed), WATCH(maybe_stored), WATCH(maybe_initializer);
  WATCH(maybe_left), WATCH(maybe_right), WATCH(maybe_integer), WATCH(maybe_sorted);
  WATCH(maybe_wraps), WATCH(maybe_goto), WATCH(maybe_swap_a), WATCH(maybe_swap_b);
  WATCH(maybe_returned), WATCH(maybe_global_bound), WATCH(maybe_late), WATCH(maybe_exiting);
  WATCH(maybe_short), WATCH(maybe_unsigned), WATCH(maybe_guarded), WATCH(maybe_product);
  WATCH(maybe_aliased), WATCH(maybe_narrow), WATCH(maybe_at_exit), WATCH(maybe_merged);
  WATCH(maybe_left_early);
  atexit(last_words);
  for (int i = 0; i < 16; i++) data[i] = i * 7 % 16, maybe_search[i] = i;
  for (int i = 0; i < 16; i++) maybe_index[data[i] / 2]++;
  int threshold = data[3];
  for (int i = 0; i < 16; i++) {
    if (conditions[i] + i > 6) maybe_branch[i] = 1;
    if (i > threshold) maybe_branch[0]++;
    for (int j = 0, n = data[i]; j < n; j++) maybe_bound[j]++;
    beside[i] = conditions[i] && maybe_short[i];
  }
  if (tested[0] == 0) maybe_guarded[1]++;
  for (int i = 0; i < 16; i++)
    if (maybe_search[i] == 9) break;
  recurse(9, maybe_recursive);
  void (*volatile function)(int *) = callback;
  function(maybe_pointed), callback(maybe_pointed);
  stored = maybe_stored, stored[3]++, maybe_stored[3]++, initialized[0]++, maybe_initializer[1]++;
  for (int i = 0; i < 16; i++) (data[i] & 1 ? maybe_left : maybe_right)[i]++;
  ++*(int *)((uintptr_t)maybe_integer + 8), maybe_integer[0]++;
  qsort(maybe_sorted, 16, sizeof(int), compare);
  for (unsigned char c = 250; c != 4; c++) maybe_wraps[c]++;
  for (int n = 250; n < 260; n++) fill(n, maybe_narrow);
  for (int n = -6; n < 3; n++) below(n, maybe_unsigned);
  int k = 0;
  if (data[1]) goto inside;
  while (k < 10) {
    maybe_goto[k]++;
  inside:
    maybe_goto[++k]++;
  }
  int *a = maybe_swap_a, *b = maybe_swap_b;
  for (int t = 0; t < 3; t++) {
    int *old = a;
    a[t] = b[t], a = b, b = old;
  }
  advance(maybe_returned, 3)[0]++;
  for (int i = 0; i < changing; i++) maybe_global_bound[i]++, changing += i == 1;
  for (int i = 0; i < 10; i++)
    for (int j = 0; j < 10; j++) maybe_product[i * j]++;
  for (int i = 0; i <= 16; i++) /* isl merges the two pieces of this domain wrongly. */
    if (i <= 1 || i % 2 == 0) maybe_merged[i]++;
  for (int n = 6; n < 9; n++) leave_early(n, maybe_left_early);
  alias[1]++, maybe_aliased[1]++;
  for (int i = 0; i < 8; i++) before[i]++;
  for (int i = 0; i < 16; i++) maybe_exiting[i]++, stop_at(i);
  maybe_late[0]++;
  return 0;
}
