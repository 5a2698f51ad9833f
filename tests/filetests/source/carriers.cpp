// Each macro reaches its carriers in C++, at every level, and leaves the object as it was.

// RUN: mkdir %t.bare; for macro in FACT STMT LOOP; do echo "#define PW_$macro(...)"; done >%t.bare/passwright.h
// RUN: for level in -O0 -O1 -O2 '-O3 -g'; do \
// RUN:   PW_RUN='optimizer-last=print<pw-facts>' %clang $level -Wall -Wextra -Werror -S -emit-llvm %s -o %t.ll 2>%t.facts; \
// RUN:   FileCheck %s <%t.facts; FileCheck %s --check-prefix=IR --implicit-check-not='pw.{{stmt|loop|fact|marker}}' <%t.ll; done
// RUN: for level in -O2 '-O3 -g'; do clang $level -I%t.bare -c %s -o %t.plain.o; \
// RUN:   %clang $level -c %s -o %t.o; llvm-objdump -dr %t.plain.o | tail -n +3 >%t.s; llvm-objdump -dr %t.o | tail -n +3 | diff - %t.s; done

// Without the plugin, and with another compiler, the program is the same.
// RUN: for compiler in "%clang" clang c++; do \
// RUN:   eval $compiler -O2 -Wall -Wextra -Wpedantic -Wno-comment -Werror -I%S/../../../include -c %s -o %t.o; c++ %t.o -o %t; %t; done

#include <passwright.h>
#define KEEP extern "C" __attribute__((noinline))

static volatile int seen;
KEEP void note(int x) { seen = x; }
KEEP void plain(int x) { seen = -x; }
KEEP void raise_if(int x) {
  if (x)
    throw x;
}

// CHECK-DAG: global 'limits': range = [-1,4294967295]
int limits[2] PW_FACT(range, -1, 0xFFFFFFFFu);

// IR: @llvm.global.annotations = {{.*}} @theirs
#ifdef __clang__
int theirs __attribute__((annotate("other tool")));
#endif

struct Account {
  int id;
  long key PW_FACT(secret, "key", 1.5, true);
  PW_FACT(hot) long get() const { return key; }
};

template <int N> int sized(const int *a) {
  int sum = 0;
  PW_LOOP(unrollable, N * 2) PW_LOOP(bound, N) for (int i = 0; a[i]; i++) sum += a[i];
  return sum;
}

constexpr int folded(int x) {
  PW_STMT(audit) x += 1;
  return x;
}
static_assert(folded(1) == 2, "the marker is no obstacle to constant evaluation");

// CHECK-DAG: instruction {{[0-9]+}} of '{{field|_ZNK7Account3getEv}}': secret = ["key",1.5,true]
// CHECK-DAG: function 'field': cold = null
// CHECK-DAG: argument 1 of 'field': tainted = 2
KEEP PW_FACT(cold) long field(const Account *account, long salt PW_FACT(tainted, 2)) {
  return account->get() ^ salt;
}

// CHECK-DAG: loop {{[0-9]+}} of '{{in_template|_Z5sizedILi8EEiPKi}}': unrollable = 16
// CHECK-DAG: loop {{[0-9]+}} of '{{in_template|_Z5sizedILi8EEiPKi}}': bound = {{[78]$}}
KEEP int in_template(const int *a) { return sized<8>(a); }

// IR-LABEL: define {{.*}} @jumps(
// IR-DAG: call void @note({{.*}} !pw.audit
// IR-DAG: call void @plain({{[^!]*(!dbg ![0-9]+)?$}}
KEEP int jumps(int n) {
  int steps = 0;
  for (int i = 0;; i++) {
    if (i % 2)
      PW_STMT(audit, "odd") {
        if (i == 3)
          continue;
        note(i);
        if (i > n)
          break;
        if (i == 99)
          goto out;
      }
    else
      steps++;
  }
  plain(steps);
out:
  return steps;
}

// IR-LABEL: define {{.*}} @catches(
// IR: {{invoke void @raise_if.*[[:space:]].*}} !pw.audit
KEEP int catches(int x) {
  auto twice = [](int y PW_FACT(tainted, 1)) { return y * 2; };
  try {
    PW_STMT(audit) raise_if(x);
  } catch (int thrown) {
    PW_STMT(audit) return twice(thrown);
  }
  return 0;
}

int main() {
  const int values[] = {1, 2, 3, 0};
  Account account{1, 6};
  return !(field(&account, 3) == 5 && in_template(values) == 6 && jumps(4) == 3 && catches(2) == 4);
}
