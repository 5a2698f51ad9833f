/* Arrays and sizes that only the callers know. */
#include "watch.h"
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

int twice[16], window[60], growing[30], nested[24], flat[6][7], many[64], checked[10], indexed[35];
int stepped[40], halved[21], never[3], maybe_square[100];

static void copy(int n, int *to, const int *from) {
  for (int i = 0; i < n; i++) to[i] = from[n - 1 - i];
}
static void touch(int *at) { ++*at; }
static void prefixes(int n, int *v) {
  for (int k = 1; k <= n; k += 2) copy(k, v + 1, v);
  touch(v + n / 2);
}
static void rows(int n, int m, int *v) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) v[i * m + j] += i;
}
static void variable(int n, int m, int v[n][m]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++) v[i][j] = v[i - 1][j];
}
static void every(int step, int n, int *v) {
  for (int i = 0; i < n; i += step) v[i] = v[i % step];
}
static void guarded(int n, int *v) {
  if (!v || n > 10) exit(1);
  if (n == 0) return;
  for (int i = 0; i < n; i++) assert(v[0] >= 0), v[i] = 1;
}
static int index_of(int i, int j) { return i * 5 + j; }
static void *allocate(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory) fputs("out of memory\n", stderr), exit(1);
  return memory;
}
static void scratch(int n) {
  int local[12];
  WATCH_AS("scratch.local", local, sizeof local, int);
  for (int i = 0; i < n; i++) local[i] = i;
  copy(n / 2, local, local);
  UNWATCH("scratch.local");
}

int main(void) {
  WATCH(twice), WATCH(window), WATCH(growing), WATCH(nested), WATCH2(flat), WATCH(many);
  WATCH(checked), WATCH(indexed), WATCH(stepped), WATCH(halved), WATCH(never), WATCH(maybe_square);
  int *first = allocate(20 * sizeof(int)), *second = allocate(20 * sizeof(int));
  double(*matrix)[4] = calloc(3, sizeof *matrix);
  WATCH_AS("main.first", first, 80, int), WATCH_AS("main.second", second, 80, int);
  WATCH_AS("main.matrix", matrix, 96, double);
  copy(16, twice, twice);
  for (int t = 0; t < 5; t++) copy(10, window + 10 * t, window + t);
  for (int n = 0; n <= 30; n++) copy(n, growing, growing + 30 - n);
  for (int n = 0; n < 20; n += 3) prefixes(n, nested + n % 2);
  rows(6, 7, flat[0]), variable(6, 7, flat), rows(4, 5, first), copy(20, second, first);
  for (int n = 1; n < 10; n++) rows(n, n, maybe_square);
#define FOUR(n) copy(n, many, many), copy(n + 1, many, many), copy(n + 2, many, many), copy(n + 3, many, many)
  FOUR(1), FOUR(11), FOUR(21), FOUR(31), FOUR(41), FOUR(51);
  guarded(10, checked), guarded(0, never);
  for (int i = 0; i < 7; i++)
    for (int j = 0; j < 5; j++) indexed[index_of(i, j)]++;
  every(3, 40, stepped), every(7, 33, stepped);
  for (int n = -20; n <= 20; n++) touch(halved + 10 + n / 2);
  for (int n = 2; n <= 12; n += 5) scratch(n);
  for (int i = 0; i < 3; i++) matrix[i][i + 1] = matrix[i][0];
  free(first), free(second), free(matrix);
  exit(0);
}
