// With a label on every access, the object, the IR and the remarks are as without the plugin.

// RUN: for flags in -O2 '-O3 -g' '-Os -gline-tables-only' '-O2 -fsanitize=address' '-O2 -flto=thin'; do \
// RUN:   clang $flags -std=c++20 -S -emit-llvm %s -o %t.ll; mv %t.ll %t.plain.ll; \
// RUN:   PW_RUN='start=pw-origin optimizer-last=pw-strip' %clang $flags -std=c++20 -S -emit-llvm %s -o %t.ll; \
// RUN:   diff %t.plain.ll %t.ll; done
// RUN: for flags in -O2 '-O3 -g'; do clang $flags -std=c++20 -c %s -o %t.plain.o; \
// RUN:   PW_RUN=start=pw-origin %clang $flags -std=c++20 -c %s -o %t.o; cmp %t.plain.o %t.o; done

// RUN: clang -O2 -std=c++20 -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: opt -O2 %t.bc -disable-output -pass-remarks-output=%t.plain.yaml -pass-remarks-filter='^[^p]'
// RUN: %opt -passes='pw-origin,default<O2>' %t.bc -S -o %t.ll -pass-remarks-output=%t.yaml -pass-remarks-filter='^[^p]' -verify-each
// RUN: diff %t.plain.yaml %t.yaml; not grep -E '!DI|!dbg|passwright' %t.ll
// RUN: %opt -passes='print<pw-origins>' -disable-output %t.ll 2>&1 | grep '(100.0%)'

struct Guard {
  int *at;
  ~Guard() { ++*at; }
};
void may_throw(int);

template <typename T> struct Span {
  T *data;
  int size;
  T *begin() const { return data; }
  T *end() const { return data + size; }
};

static int checked(int x) {
  if (x < 0)
    may_throw(x);
  return x * 3;
}

int total(Span<const int> values, int *calls) {
  int sum = 0;
  for (int value : values) {
    Guard guard{calls};
    try {
      sum += checked(value);
    } catch (int) {
      continue;
    }
  }
  return sum;
}

void scale(Span<float> to, Span<const float> from, bool negate) {
  for (int i = 0; i < to.size; i++)
    to.data[i] = negate ? -from.data[i] : from.data[i] * 2;
}
