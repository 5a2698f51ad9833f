// Without the wrapper, nothing fails in silence.
//
// A link that fails leaves nothing in lld's cache that would let it succeed.
// RUN: %clang -O1 -flto=thin -c %s -o %t.a.o && %clang -O1 -flto=thin -DOTHER -c %s -o %t.b.o
// RUN: link() { PW_RUN=$1 clang -O1 -flto=thin -fuse-ld=lld -Wl,--load-pass-plugin=%plugin,--thinlto-cache-dir=%t.cache %t.a.o %t.b.o -o %t; }
// RUN: for turn in 1 2; do ! link 'optimizer-last=pw-report<facts;json=/missing/{module}>' 2>%t.said; grep 'cannot write' %t.said; done
//
// Two modules of one command never share a report's file.
// RUN: mkdir %t.d && cd %t.d
// RUN: ! link 'optimizer-last=pw-report<facts;json=f.json>' 2>%t.said; grep 'would both write `f.json`' %t.said
// RUN: rm -rf f.json %t.cache; link 'optimizer-last=pw-report<facts;json={module}.json>'; test "$(ls | wc -l)" = 2
// RUN: cp %s a.c; cp %s b.c; export PW_RUN='end=pw-report<facts;json=f.json>'
// RUN: ! %clang -c a.c b.c 2>%t.said; grep '`a.c` and `b.c` would both write' %t.said
// RUN: %clang -c a.c; %clang -c b.c
//
// A point that never comes is mentioned, unless it is optional.
// RUN: PW_RUN='lto-last=pw-strip lto-early?=pw-seal' %clang -Werror -c a.c 2>&1 | FileCheck %s --check-prefix=POINT --implicit-check-not=pw-seal
// POINT: warning: PW_RUN: this pipeline has no point `lto-last`, so `pw-strip` did not run
//
// Annotations that the plugin first meets in the linker are lowered there.
// RUN: for kind in full thin; do \
// RUN:   clang -I%S/../../../include -O2 -Xclang -disable-llvm-passes -flto=$kind -c a.c; \
// RUN:   PW_RUN='end=print<pw-facts>' clang -O2 -flto=$kind -fuse-ld=lld -Wl,--load-pass-plugin=%plugin a.o -o a 2>&1 | FileCheck %s --check-prefix=LATE; \
// RUN: done
// LATE: of 'main': bound =
//
// `end` comes after the sanitizers, which stand at `optimizer-last` themselves.
// RUN: PW_RUN='end=pw-origin' %clang -O1 -fsanitize=thread -fno-sanitize-ignorelist -S -emit-llvm a.c -o - | FileCheck %s --check-prefix=END
// END: call void @__tsan_{{.*}}!pw.origin
#include <passwright.h>
#ifdef OTHER
__attribute__((used)) int other(void) { return 1; }
#else
volatile int n = 9, sink;
int main(void) { PW_LOOP(bound, 9) for (int i = 0; i < n; i++) sink = i; }
#endif
