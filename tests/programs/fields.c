// Accesses that LLVM merges, splits, sinks and hoists, on the arrays that touches.c watches.
#define CASE __attribute__((noinline))

unsigned a[8192], b[8192], c[8192];

typedef struct __attribute__((may_alias)) {
  unsigned at, size, used, flags, rest[8];
} Ring;

CASE void advance(Ring *r, unsigned by) {
  r->at += by;
  if (r->at == r->size)
    r->at = 0;
  if (r->used < r->size)
    r->used += by;
}

CASE void clear(Ring *r) {
  r->at = r->size = r->used = r->flags = 0;
  for (int i = 0; i < 8; i++)
    r->rest[i] = 0;
}

CASE void either(Ring *r, Ring *s, unsigned x) {
  if (x & 1)
    r->flags = x * 3, r->used = s->at;
  else
    s->flags = x + 7, r->used = s->size;
}

CASE unsigned copied(Ring *r, const Ring *s) {
  Ring local = *s;
  local.size++;
  *r = local;
  return local.flags;
}

CASE void promoted(Ring *restrict r, const unsigned *values, int n) {
  for (int i = 0; i < n; i++)
    if (r->used += values[i], values[i] & 2)
      r->used ^= 5;
}

CASE void side_by_side(Ring *restrict r, const Ring *s) {
  r->at += s->at, r->size += s->size, r->used += s->used, r->flags += s->flags;
}

int main(void) {
  Ring *first = (Ring *)a, *second = (Ring *)b;
  for (unsigned i = 0; i < 64; i++) {
    c[i] = i, first[i].size = i % 3, second[i].at = i;
    advance(first + i, i % 4), either(first + i, second + i, i), side_by_side(first + i, second + i);
    c[100 + i] = copied(first + 64 + i, second + i), promoted(first + 128 + i, c, i), clear(second + 64 + i);
  }
}
