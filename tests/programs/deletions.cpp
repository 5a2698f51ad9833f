// Gives each kind of pass something to delete, merge, move or split.
extern "C" void report(const char *, int);
extern "C" [[noreturn]] void give_up(int) __attribute__((cold));
extern volatile int device;
typedef float Matrix __attribute__((matrix_type(4, 4)));

int cells[32];
static int written_only, mode = 2;
static struct { int low, high; } range;
static const int primes[] = {2, 3, 5, 7}, also_primes[] = {2, 3, 5, 7};

struct Meter {
  virtual int read() = 0;
};
struct Fixed final : Meter {
  int read() override { return device; }
};

#define SCAN                                                                                       \
  int total = 0;                                                                                   \
  while (*p)                                                                                       \
    total += cells[*p++ & 31];                                                                     \
  return total;
__attribute__((noinline)) static int scan(const int *p) { SCAN }
__attribute__((noinline)) static int scan_again(const int *p) { SCAN }
__attribute__((noinline)) int exported_scan(const int *p) { SCAN }

__attribute__((noinline)) static int by_pointer(const int *p, int ignored) { return *p + device; }
static int never_called(int *p) { return *p = device; }
static int down(int n, int sum) { return n ? down(n - 1, sum + device) : sum; }
inline int shared(int n) {
  for (int i = 0; i < n; i++)
    device = i;
  return n;
}

int calls(int *p, int n) {
  int local = n;
  written_only = n;
  range.low = n, range.high = device;
  if (mode == 3)
    return never_called(p);
  return scan(p) + scan_again(p + 1) + by_pointer(&local, n) + down(n, 0) + shared(n) + range.low;
}

int lookups(unsigned n) { return primes[n & 3] + also_primes[n >> 30]; }

void loops(int *__restrict to, const int *__restrict from, int n, bool flag) {
  for (int i = 0; i < n; i++)
    to[i] = from[i];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 4; j++)
      flag ? device = j : to[j] += from[i];
  for (int i = 0; i < n; i++) {
    int idle = from[i];
  }
}

int paths(int *p, int key) {
  Fixed meter;
  if (key < 0) {
    for (int i = 0; i < -key; i++)
      report("bad key", cells[i & 31] * key + p[i]);
    give_up(key);
  }
  try {
    report("key", static_cast<Meter &>(meter).read());
  } catch (int code) {
    return code;
  }
  switch (key) {
  case 1:
    return *p = 5;
  case 2:
    return *p = 9;
  }
  return __atomic_exchange_n(p, key, __ATOMIC_ACQ_REL);
}

void add(Matrix *sum, const Matrix *other) { *sum += *other; }
