/* Arrays of every storage, which only a run can count. Each comment gives the reads and the writes
   of one. */
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

volatile int four = 4;
int shared[64];                  /* shared 400000 400000 */
_Thread_local short own[8];      /* own 0 400000 */
long grid[20][30];               /* grid 0 840 */
char text[10];                   /* text 6 4 */
struct { int n; char a[3]; double b[2][5]; } s; /* s.a 0 3 */ /* s.b 0 2 */
static jmp_buf back;

static void *work(void *to) {
  for (int i = 0; i < 100000; i++) {
    __atomic_fetch_add(&shared[i * four % 64], 1, __ATOMIC_RELAXED);
    own[i % 8] = 1;
    ((volatile int *)to)[i % 3];
  }
  return NULL;
}
static void set(int *at) { *at = 1; }
static void descend(int n) {
  int frame[2], scalar;          /* descend.frame 0 5 */
  set(frame + n % 2), set(&scalar);
  if (n) descend(n - 1); else longjmp(back, 1);
}
static void reuse_the_stack(int n) {
  int a, b, c, d;
  set(&a), set(&b), set(&c), set(&d);
  if (n) reuse_the_stack(n - 1);
}

int main(void) {
  int lent[3];                   /* main.lent 400000 0 */
  pthread_t threads[4];
  for (int i = 0; i < four; i++) pthread_create(threads + i, NULL, work, lent);
  for (int i = 0; i < four; i++) pthread_join(threads[i], NULL);

  for (int j = 29; j >= 0; j--) for (int i = 5 * four - 1; i >= 0; i--) grid[i][j] = 1;
  for (int step = 1; step <= four; step *= 4) for (int i = 0; i < 120 * step; i += step) ((long *)grid)[i] = i < 0;
  memmove(text, text + four, four), (void)*(volatile int16_t *)(text + 8);
  for (int i = 0; i < 3; i++) s.a[i] = 0;
  s.n = 1, s.b[1][four] = s.b[0][0] = 0;

  if (!setjmp(back)) descend(four);
  reuse_the_stack(20);
  for (int n = 1; n <= four; n++) {
    int varying[n];              /* main.varying 0 4 */
    set(varying + n - 1);
    int *fresh = malloc(n * sizeof(int)); /* main.fresh 0 4 */
    set(fresh), free(fresh);
    char *foreign = strdup("abc");
    *foreign = 0, free(foreign);
  }
  double(*rows)[6];              /* main.rows 0 1 */
  if (posix_memalign((void **)&rows, 64, 5 * sizeof *rows)) return 1;
  rows[four][5] = 1;
  exit(0);
}
