// A fact that is set when compiling is read when linking.

// RUN: build() { for part in 0 1 2 3; do cp %s %t.$part.c; \
// RUN:     PW_RUN=start=mark-calls clang -O2 $1 -fpass-plugin=%example(probe) -DPART=$part -c %t.$part.c -o %t.$part.o; done; \
// RUN:   PW_RUN=$2=show-marks clang -O2 $1 -fuse-ld=lld -Wl,--load-pass-plugin=%example(probe),--thinlto-jobs=4 \
// RUN:     %t.?.o -o %t 2>&1 | sort -u | FileCheck %s; \
// RUN:   %t | tr -d '\n' | grep -x 123; }
// RUN: build -flto=full lto-early
// RUN: build -flto=full lto-last
// RUN: build -flto=thin optimizer-last

// CHECK: call of puts from {{.*}}.1.c
// CHECK: call of puts from {{.*}}.2.c
// CHECK: call of puts from {{.*}}.3.c

// RUN: not env PW_RUN=optimizer-last=fails clang -O2 -flto=thin -fuse-ld=lld \
// RUN:   -Wl,--load-pass-plugin=%example(probe) %t.?.o -o %t.out 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: not ls %t.out*
// RUN: clang -O2 -flto -DPART=1 -c %s -o %t.full.o
// RUN: not clang -O2 -flto -shared -fuse-ld=lld %t.full.o -o %t.out -Wl,--load-pass-plugin=%example(probe) \
// RUN:   -Wl,-mllvm,-load=%example(probe),-mllvm,-pw-run=lto-last=fails 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: not ls %t.out*
// FAILS: error: {{.*}}pass `fails` failed on function
// FAILS-NOT: Stack dump

int puts(const char *);
void part1(void), part2(void), part3(void);

#if PART == 1
void part1(void) { puts("1"); }
#elif PART == 2
void part2(void) { puts("2"); }
#elif PART == 3
void part3(void) { puts("3"); }
#else
int main(void) { part1(), part2(), part3(); }
#endif
