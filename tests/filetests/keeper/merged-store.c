// Rule `merged store`: a store that is made of two has both labels.
// RUN: %clang -O2 -S -emit-llvm %s -o - | FileCheck %s

#include <passwright.h>

struct ring {
  unsigned at, size, used;
};

// CHECK: store {{.*(pw.always.*pw.sometimes|pw.sometimes.*pw.always)}}
void advance(struct ring *r, unsigned by) {
  PW_STMT(always) r->at += by;
  if (r->at == r->size)
    PW_STMT(sometimes) r->at = 0;
  if (r->used < r->size)
    r->used += by;
}
