/* Kernels whose arrays and sizes only their callers know. */
enum { N = 24 };

double L[N][N] = {0}, grid[N][N] = {0}, image[3000][4000] = {0}, x[N];
int sieve[100], histogram[8];

static void solve(int n, double l[N][N], double *v) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) v[i] -= l[i][j] * v[j];
    v[i] /= l[i][i];
  }
}

static void relax(int margin, double g[N][N]) {
  for (int i = margin; i < N - margin; i++)
    for (int j = margin; j < N - margin; j++)
      g[i][j] = (g[i - 1][j] + g[i + 1][j] + g[i][j - 1] + g[i][j + 1]) / 4;
}

static void strike(int step, int *v) {
  for (int i = 2 * step; i < 100; i += step) v[i] |= 1;
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j <= i; j++) L[i][j] = 1;
  for (int n = 1; n <= N; n++) solve(n, L, x);
  for (int margin = 1; margin < 10; margin += 2) relax(margin, grid);
  strike(2, sieve), strike(3, sieve), strike(5, sieve), strike(7, sieve);
  for (int i = 0; i < 3000; i++)
    for (int j = i; j < 4000; j++)
      for (int k = 0; k < i; k++) image[i][j] += image[k][j];
  for (int i = 0; i < 100; i++) histogram[sieve[i] & 7]++;
  return 0;
}
