// A loop that a directive has rebuilt gets a warning and no bound. The others keep theirs.
// RUN: for flags in '-fopenmp -O2' '-fopenmp-simd -O0' '-fopenmp-simd -O2 -g -fsanitize=undefined'; do \
// RUN:   PW_RUN='start=print<pw-facts>' %clang -w -fopenmp-version=60 $flags -c %s -o %t.o 2>%t.said; \
// RUN:   not grep 'bound = 4$' %t.said; grep -q 'warning: fact `bound` was not set: an OpenMP' %t.said; \
// RUN:   test $(grep -c 'bound = 7$' %t.said) = 7; done
// RUN: %clang -fopenmp -c %s -o %t.o 2>&1 | grep 'fact `audit` was not set: OpenMP has moved'
// RUN: %clang -w -c %s -o %t.o 2>&1 | not grep warning

#include <passwright.h>
#define PRAGMA(text) _Pragma(#text)

struct Iterator {
  int *at;
  Iterator &operator+=(long), &operator++();
  long operator-(const Iterator &) const;
  bool operator<(const Iterator &) const;
};
void use(int), use(Iterator);
int a[99], global;

#define NEST(start, end, step) \
  for (int i = start; i < end; i += step) for (int j = 0; j < end; j++) use(a[i] + j);
#define NESTS(directive) \
  PW_LOOP(bound, 4) PRAGMA(directive) NEST(0, 4, 1) \
  PW_LOOP(bound, 4) PRAGMA(directive) NEST(3, 11, 2) \
  PW_LOOP(bound, 4) PRAGMA(directive) NEST(m, n, m)

void rebuilt(int n, int m, Iterator first, Iterator last) {
  NESTS(omp simd collapse(2))
  NESTS(omp simd)
  PW_LOOP(bound, 4) PRAGMA(omp simd collapse(2))
  for (int *p = a; p < a + n; p++) for (int j = 0; j < m; j++) ++*p;
  PW_LOOP(bound, 4) PRAGMA(omp simd collapse(2))
  for (Iterator it = first; it < last; ++it) for (Iterator other = first; other < last; ++other) {}
  PW_LOOP(bound, 4) PRAGMA(omp simd) for (global = 0; global < n; global++) {}
  NESTS(omp for simd collapse(2))
  NESTS(omp parallel for simd collapse(2))
#ifdef _OPENMP
  NESTS(omp for collapse(2) schedule(dynamic))
  NESTS(omp for schedule(static, 1))
  NESTS(omp taskloop)
  NESTS(omp tile sizes(2, 2))
  PW_LOOP(bound, 4) PRAGMA(omp for) PRAGMA(omp unroll partial(2)) NEST(0, n, 1)
#if __clang_major__ > 17
  NESTS(omp interchange)
  NESTS(omp reverse)
#endif
#endif
}

int own(int n) {
  int sum = 0;
  PW_LOOP(bound, 7) for (int i = 0; i < n; i++) use(i);
  PW_LOOP(bound, 7) for (int i = 0; i < n; i++) sum += i;
  PW_LOOP(bound, 7) for (int i = 0; i < n; i++) a[i] = 3 + i * 2;
  PW_LOOP(bound, 7) while (a[n--]) use(0);
  PW_LOOP(bound, 7) for (int i = 0; i < n; i++) {
    PRAGMA(omp simd) for (int j = 0; j < n; j++) a[i * n + j] = 0;
  }
  PRAGMA(omp parallel for) for (int i = 0; i < n; i++) {
    PW_LOOP(bound, 7) for (int j = 0; j < n; j++) use(j);
  }
  PW_LOOP(bound, 7) for (int i = 0; i < n; i++) {
    PW_STMT(audit) PRAGMA(omp parallel) use(0);
  }
  return sum;
}
