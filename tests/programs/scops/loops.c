/* The shapes of loops, branches and subscripts. */
#include "watch.h"
#include <math.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))

int triangle[20][20], strided[100], modulo[7], halves[30], masked[8], tiled[50][50], backwards[40];
int branches[30], cases[4], straight[5], until[12], early[40], pointers[25], sizes[33], cube[4][5][6];
int joined[20], negative[9], after[12], divided[40], shifted[40], wide[256];
double roots[10];
const int table[3] = {1, 2, 3};
struct point { int x, y; } points[10];
int limit = 9, set_once;

int main(void) {
  WATCH2(triangle), WATCH(strided), WATCH(modulo), WATCH(halves), WATCH(masked), WATCH2(tiled);
  WATCH(backwards), WATCH(branches), WATCH(cases), WATCH(straight), WATCH(until), WATCH(early);
  WATCH(pointers), WATCH(sizes), WATCH(roots), WATCH(points), WATCH(table), WATCH(joined);
  WATCH(shifted), WATCH(wide);
  WATCH(negative), WATCH(after), WATCH(divided), WATCH_AS("cube", cube, sizeof cube, int);
  set_once = 11;
  straight[1] = straight[0] + straight[0];
  for (int i = 0; i < 20; i++)
    for (int j = i; j < 20; j++)
      for (int k = i; k <= j; k++) triangle[i][j] += triangle[k][j];
  for (int i = 3; i < 100; i += 7)
    for (int j = i; j < 100; j += 4) strided[j]++;
  for (int i = 0; i < 53; i++) modulo[(2 * i + 1) % 7] += halves[i / 2] + masked[i & 7];
  for (int ti = 0; ti < 50; ti += 16)
    for (int tj = 0; tj < 50; tj += 8)
      for (int i = ti; i < MIN(ti + 16, 50); i++)
        for (int j = tj; j < tj + 8 && j < 50; j++) tiled[i][j] = tiled[j][i];
  for (int i = 39; i >= 2; i -= 3) backwards[i] = backwards[i - 2];
  for (int i = 0; i < 30; i++)
    if (i % 3 == 0 || (i > 10 && i < 17)) branches[i]++;
    else if (i != 20) branches[29 - i] = i < 5 ? branches[0] : table[i % 3];
  for (int i = 0; i < 10; i++) switch (i) {
    case 2: cases[0]++; /* falls through */
    case 5: cases[1]++; break;
    default: cases[3] = 0;
    }
  int at = 0;
  do until[at] = 1; while (++at < limit);
  for (; !(at >= set_once); at++) after[at]++;
  for (int i = 0; i < 40; i++) {
    if (i == 4) continue;
    if (i > 30) break;
    early[i]++;
  }
  for (int *p = pointers + 2; p != pointers + 20; p++) *p = p[1];
  for (size_t i = 0; i < 33; i++)
    for (unsigned j = 0; j < i; j += 2) sizes[j]++;
  for (int i = 0; i < 10; i++) roots[i] = sqrt(roots[9 - i]), points[i].x = points[i].y + 1;
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 5; j++)
      for (int k = j; k < 6; k++) cube[i][j][k] += ((int *)cube)[i + j + k];
  for (int i = 0, j = 19; i < j; i++, j--) joined[i] = joined[j];
  for (int i = -9; i < 9; i++) negative[i % 5 + 4]++, divided[i / 4 + 20]++;
  for (int i = -30; i < 600; i += 2) shifted[(i >> 5) + 1]++, wide[i & 255]++;
  return 0;
}
