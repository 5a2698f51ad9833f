// Compiles to many kinds of instruction, for a test that edits them.
#include <stdatomic.h>

struct pair {
  long key, values[4];
};
void check(int);
int show(const char *, signed char);
long weigh(struct pair);

long search(const struct pair *pairs, int count, long key) {
  int low = 0, high = count;
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (pairs[middle].key == key)
      return weigh(pairs[middle]);
    if (pairs[middle].key < key)
      low = middle + 1;
    else
      high = middle;
  }
  return show("missing", key);
}

double smooth(double *rows, int width, int height, float scale) {
  double sum = 0;
  for (int y = 1; y < height; y++)
    for (int x = 0; x < width; x++) {
      double mean = (rows[y * width + x] + rows[(y - 1) * width + x]) / 3;
      if (mean > 1e3 || x == y)
        continue;
      rows[y * width + x] = mean * scale;
      sum -= mean;
    }
  return sum;
}

unsigned interpret(const unsigned char *code, unsigned state) {
retry:
  switch (*code++) {
  case 1:
    state = state << 3 ^ state >> 5;
    goto retry;
  case 2:
    check(state & 15);
    state = state % 7 | 64;
    goto retry;
  case 9:
    return show("halted", state) + 1;
  }
  return state;
}

int lock(atomic_int *word, volatile short *device) {
  int tries = 0;
  while (atomic_exchange(word, 1))
    *device = ++tries;
  atomic_fetch_add(word, *device);
  return atomic_load(word) * tries;
}
