// Templates, references and cleanups.
#include "watch.h"

int plain[12], cleaned[4], maybe_member[6];

template <int N> static void reverse(int (&v)[N]) {
  for (int i = 0; i < N / 2; i++) v[i] = v[N - 1 - i];
}
static int &at(int *v, int i) { return v[i]; }

struct Cleanup {
  ~Cleanup() { cleaned[2]++; }
};
struct View {
  int *start;
  int &operator[](int i) { return start[i]; }
};

int main() {
  WATCH(plain), WATCH(cleaned), WATCH(maybe_member);
  int *heap = new int[9];
  WATCH_AS("main.heap", heap, 9 * sizeof(int), int);
  for (int t = 0; t < 3; t++) {
    Cleanup cleanup;
    reverse(plain);
  }
  for (int &element : plain) element++;
  for (int i = 0; i < 9; i++) at(heap, i) = at(plain, i + 1);
  View view{maybe_member};
  for (int i = 0; i < 6; i++) view[i]++;
  delete[] heap;
}
