/* A little of everything that the analyses describe. */
int outside(int);
void (*hook)(void);
int total;

int even(int n);
__attribute__((noinline)) static int odd(int n) { return n ? even(n - 1) * 3 + outside(n) : 0; }
int even(int n) { return n ? odd(n - 1) - outside(n) : 1; }

int grid(int (*restrict m)[8], int *b, long n) {
  for (long i = 1; i < n; i++)
    for (long j = 0; j < 7; j++)
      m[i][j] = m[i - 1][j + 1] + *b;
  if (__builtin_expect(n > 5, 0))
    *b = outside(2);
  return *b;
}

void shift(int *a, short *b, int n, unsigned step) {
  for (int i = 0; i < n; i++)
    a[i + 2] = a[i] / n;
  for (unsigned i = 0, sum = 0; i < 100; i++, sum += i)
    b[sum / step] = (short)i;
}

int machine(const char *text, int state) {
  for (; *text; text++) {
    switch (*text) {
    case 'a':
    case 'b':
      total += state;
      continue;
    case 'h':
      hook();
      break;
    case 'q':
      return -1;
    case 'z':
      for (;;)
        outside(state);
    }
    state = outside(state);
  }
  return total;
}
