// A header's macro is due only in a file that uses what it stands on.
// RUN: echo '#include "%s"' | tr -d "'" >%t.c; compile() { %clang -fplugin=%frontend -O2 -c %t.c -o %t.o "$@" 2>&1; }
// RUN: compile | not grep .
// RUN: compile -DUSE | FileCheck %s --implicit-check-not=warning

// The same holds for a precompiled header, whose types still give facts.
// RUN: clang -fplugin=%frontend -O2 -I%S/../../../include -x c-header %s -o %t.pch
// RUN: echo 'int f(struct flags *it) { return is_open(it); }' >%t.c
// RUN: compile -include-pch %t.pch -S -emit-llvm -o - | grep 'load i8.* !pw.open'

#include <passwright.h>

typedef int handle PW_FACT(handle);
extern handle current PW_FACT(current);
PW_FACT(api) int lookup(int key PW_FACT(key));
struct flags {
  unsigned open : 1 PW_FACT(open);
};
static inline int is_open(struct flags *it) { return it->open; }

// CHECK: header.c:[[@LINE+1]]: warning: fact `limit` was not set
enum { LIMIT PW_FACT(limit) = 3 };
static inline int limit(void) {
  // CHECK: header.c:[[@LINE+1]]: warning: fact `dead` was not set
  if (0) PW_STMT(dead) lookup(0);
  return LIMIT;
}

#ifdef USE
int user(void) { return limit() + lookup(current); }
#endif
