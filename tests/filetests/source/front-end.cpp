// The front-end plugin in templates, lambdas, constant expressions and handlers.
// RUN: %clang -fplugin=%frontend -std=c++20 -S -emit-llvm %s -o - 2>%t.said | sed -z 's/\n *to label/ to label/g' >%t.ll
// RUN: FileCheck %s <%t.ll; FileCheck %s --check-prefix=SAID --implicit-check-not=warning <%t.said
// RUN: grep '^  .*@outside(' %t.ll | not grep pw.audit
// RUN: grep '^  .*@inside(' %t.ll | not grep -v pw.audit

// RUN: mkdir %t.bare; for macro in FACT STMT LOOP; do echo "#define PW_$macro(...)"; done >%t.bare/passwright.h
// RUN: for flags in -O0 -O2; do clang -std=c++20 $flags -DNO_HANDLERS -I%t.bare -c %s -o %t.plain.o; \
// RUN:   %clang -fplugin=%frontend -std=c++20 $flags -DNO_HANDLERS -c %s -o %t.o; cmp %t.plain.o %t.o; done

#include <passwright.h>

extern "C" int inside(), outside();

#ifndef NO_HANDLERS
int handler_that_leaves() {
  try {
    PW_STMT(audit) try {
      inside();
    } catch (int) {
      return inside();
    }
  } catch (...) {
    return outside();
  }
  return outside();
}
#endif

struct Base {
  int id;
  unsigned level : 2 PW_FACT(level), spare : 2;
};
struct Derived : Base {
  long extra;
};

// CHECK-LABEL: define {{.*}} @copy(
// CHECK: call void @llvm.memcpy{{.*}} !pw.level
extern "C" long copy(const Derived &from) {
  Derived own = from;
  return own.extra;
}

constexpr unsigned raised(Base base) { return ++base.level; }
static_assert(raised({0, 1, 0}) == 2);

// CHECK-LABEL: define {{.*}} @folds(
// CHECK-NOT: call
// CHECK: ret i32 7
extern "C" int folds() {
  if (raised({0, 1, 0}) == 2)
    return 7;
  return outside();
}

Base global;
template <int N> struct Register {
  unsigned bits : N PW_FACT(width, N);
  // Instantiations share this statement with the template.
  unsigned get() { return global.level = 1, bits; }
};
int first(Register<3> &it) { return it.get(); }
int second(Register<5> &it) { return it.get() + [] { return global.level; }(); }
// CHECK-DAG: !{!"args", i64 3}
// CHECK-DAG: !{!"args", i64 5}

// SAID: front-end.cpp:[[@LINE+1]]: warning: fact `bound` was not set: clang generates no code for this statement
template <class T> void never_instantiated() { PW_LOOP(bound, 3) while (T::more()) {} }
// SAID: front-end.cpp:[[@LINE+1]]: warning: fact `folded` was not set: this file's code has no variable
constexpr int LIMIT PW_FACT(folded) = 3;
int limit() { return LIMIT; }
