/* Too long to rehearse, so each count must come from a formula. Each comment gives the reads and the
   writes of an array. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 40000 };
#define FOR(i, n) for (long i = 0; i < (n); i++)

char walked[N][N];           /* walked 0 1600000000 */
int triangle[N], sized[N];   /* sized 0 1600000000 */
int chosen[N], checked[N];   /* chosen 0 1600000000 */ /* checked 0 40000 */
static int size;
static double *kept;
static struct {
  int n, in[N];              /* s.in 1600000000 0 */
  struct { short out[N]; } deep; /* s.deep.out 0 1600000000 */
  int picked[16];
} s;

typedef struct {
  long rows, columns;
  float *cells;
} Matrix;

static void fail(int status, const char *why) { fputs(why, stderr), exit(status); }

static Matrix *new_matrix(long rows, long columns) {
  Matrix *m = malloc(sizeof *m);
  if (!m) fail(2, "no memory");
  m->rows = rows, m->columns = columns, m->cells = calloc(rows * columns, sizeof(float));
  return m;
}
static void scale(Matrix *m) {
  FOR(i, m->rows) FOR(j, m->columns) m->cells[i * m->columns + j] *= 2;
}
static void set_up(void) { size = s.n = N, kept = malloc(N * sizeof *kept); }
static int open_input(FILE **file) {
  if (!(*file = fopen("/dev/null", "r"))) return -1;
  FOR(i, N) checked[i] = 1;
  return 0;
}
static void fill(int *v) { FOR(t, N) FOR(i, N) v[i] = 0; }
static void (*const steps[])(int *) = {fill};

int main(int argc, char **argv) {
  FILE *file;
  if (argc > 3) fail(1, "usage");
  if (open_input(&file) != 0) return 1;
  assert(argv[0]);
  char *p = walked[0];
  FOR(i, N / 2) FOR(k, 2) FOR(j, N) *p++ = 1;
  set_up();
  FOR(i, size) FOR(j, size) sized[j] = 1;
  FOR(i, size) FOR(j, i) kept[j]++;                      /* set_up.kept 799980000 799980000 */
  FOR(t, N) FOR(i, s.n) s.deep.out[i] = s.in[i];
  s.picked[argc] = 1;

  Matrix *wide = new_matrix(N, N), *tall = new_matrix(N, 3);
  scale(wide);                                           /* main.wide.cells 1600000000 1600000000 */
  scale(tall), scale(tall);                              /* main.tall.cells 240000 240000 */

  int **rows = malloc(N * sizeof *rows);                 /* main.rows 1600000000 40000 */
  FOR(i, N) rows[i] = malloc(N * sizeof(int));           /* main.rows[] 0 1600000000 */
  FOR(i, N) FOR(j, N) rows[i][j] = 0;
  int *block = malloc(500L * N * sizeof(int)), *lines[500];
  FOR(i, 500) lines[i] = block + i * N;                  /* main.lines 40000000 500 */
  FOR(i, 500) FOR(j, N) lines[i][j] = lines[i][N - 1 - j]; /* main.block 20000000 20000000 */

  FOR(t, N) FOR(i, N) if (rand()) chosen[i] = 1; else chosen[i] = 2;
  steps[0](triangle);                                    /* triangle 0 1600000000 */
}
