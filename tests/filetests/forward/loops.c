// Each `goes_` function returns its `v` once pw-forward has run, and does not after stock -O2.
// RUN: clang -O2 -fno-discard-value-names -S -emit-llvm %s -o %t.stock.ll
// RUN: PW_RUN=scalar-late=pw-forward %clang -O2 -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: returns_v() { awk '/^define/ { name = $0 } /^  ret / && $3 != "%v" { other = 1 } \
// RUN:   /^}/ { if (!other) print name; other = 0 }' "$1" | sed 's/.*@//; s/(.*//'; }
// RUN: test -z "$(returns_v %t.stock.ll)"
// RUN: diff <(returns_v %t.ll) <(grep -o 'goes_[a-z_]*(' %s | tr -d '(' | grep -v '_$')
// RUN: PW_RUN=scalar-late=pw-forward %clang -O2 -Rpass=pw-forward -c %s -o %t.o 2>&1 | FileCheck %s
#include <stddef.h>
#include <string.h>

struct point { short x, y, z; };

long goes_below(long *a, size_t n, long v) {
  a[n] = v;
  for (size_t i = 0; i < n; i++) a[i] <<= 1;
  // CHECK: loops.c:[[#@LINE+1]]:10: remark: load of i64 replaced by the value stored at {{.*}}loops.c:[[#@LINE-2]]:8
  return a[n];
}
int goes_above(int *a, int k, int n, int v) { a[k] = v; for (int i = k + 1; i < n; i++) a[i] += i; return a[k]; }
int goes_above_size(int *a, size_t k, size_t n, int v) { a[k] = v; for (size_t i = k + 1; i < n; i++) a[i] += 2; return a[k]; }
int goes_unsigned(int *a, unsigned n, int v) { a[n] = v; for (unsigned i = 0; i < n; i++) a[i] += 2; return a[n]; }
int goes_down_to(int *a, long k, long n, int v) { a[k] = v; for (long i = n; i > k; i--) a[i] += 2; return a[k]; }
int goes_down_from(int *a, size_t n, int v) { a[n] = v; for (size_t i = n; i-- > 0;) a[i] += 2; return a[n]; }
int goes_pointer(int *a, long n, int v) { a[n] = v; for (int *p = a; p < a + n; p++) *p += 2; return a[n]; }
int goes_skipped(int *a, long k, long n, int v) { a[k] = v; for (long i = 0; i < n; i++) if (i != k) a[i] += 2; return a[k]; }
int goes_sometimes(int *a, long k, long n, int v) { a[k] = v; for (long i = k + 1; i < n; i++) if (a[i] < 0) a[i] = 0; return a[k]; }
int goes_early_exit(int *a, long n, int v) { a[n] = v; for (long i = 0; i < n && a[i]; i++) a[i]--; return a[n]; }
int goes_any_stride(int *a, long n, unsigned s, int v) { a[n] = v; for (long i = 0; i < n; i += s) a[i] += 2; return a[n]; }
int goes_triangle(int *a, long n, int v) { a[n] = v; for (long i = 0; i < n; i++) for (long j = 0; j <= i; j++) a[j] += i; return a[n]; }
int goes_column(int (*m)[40], long k, long n, int v) { m[k][0] = v; for (long i = 0; i < n; i++) for (int j = 1; j < 40; j++) m[i][j] += j; return m[k][0]; }
short goes_field(struct point *p, long n, short v) { p[n].y = v; for (long i = 0; i < n; i++) p[i].y += p[i].z; return p[n].y; }
char goes_copy(char *a, const char *b, size_t n, char v) { a[n] = v; memcpy(a, b, n); return a[n]; }
int goes_move(int *a, long k, long j, size_t n, int v) { a[k] = v; if (j > k) memmove(a + j, a, n * sizeof *a); return a[k]; }
int goes_zeroing(int *a, int n, int v) { a[n] = v; for (int i = 0; i < n; i++) a[i] = 0; return a[n]; }
int goes_branch(int *a, long i, long k, int v) { a[k] = v; if (i < k) a[i] = 1; return a[k]; }

int stays_wrapping_index(int *a, unsigned k, unsigned n, int v) { a[k] = v; for (unsigned i = k + 2; i != n; i++) a[i] += 2; return a[k]; }
int stays_negative_stride(int *a, long k, long n, long s, int v) { a[k] = v; for (long i = k + 1; i < n; i += s) a[i] += 2; return a[k]; }
int stays_one_byte_more(int *a, size_t n, int v) { a[n] = v; memset(a, 0, n * sizeof *a + 1); return a[n]; }
int stays_long_row(int (*m)[8], long n, long w, int v) { m[n][0] = v; for (long i = 0; i < n; i++) for (long j = 0; j < w; j++) ((int *)m)[8 * i + j] += 2; return m[n][0]; }
int stays_call(int *a, long n, void (*g)(void), int v) { a[n] = v; for (long i = 0; i < n; i++) { a[i] = 1; g(); } return a[n]; }
int stays_volatile_load(int *a, long n, int v) { a[n] = v; for (long i = 0; i < n; i++) a[i]++; return ((volatile int *)a)[n]; }
int stays_volatile_store(int *a, long n, int v) { ((volatile int *)a)[n] = v; for (long i = 0; i < n; i++) a[i]++; return a[n]; }
int stays_volatile_loop(int *a, long n, int v) { a[n] = v; for (long i = 0; i < n; i++) ((volatile int *)a)[i] = 1; return a[n]; }
int stays_atomic_loop(int *a, long n, int v) { a[n] = v; for (long i = 0; i < n; i++) __atomic_store_n(a + i, 1, __ATOMIC_SEQ_CST); return a[n]; }
int stays_atomic_load(int *a, long n, int v) { a[n] = v; for (long i = 0; i < n; i++) a[i]++; return __atomic_load_n(a + n, __ATOMIC_RELAXED); }
