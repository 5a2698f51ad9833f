// RUN: mkdir %t && cd %t
// RUN: probe=%example(probe) parts='0 1 2 3'
// RUN: for part in $parts; do cp %s $part.c
// RUN:   PW_RUN=start=mark-calls,pw-origin %clang -O2 -g -flto=thin -fpass-plugin=$probe -DPART=$part -c $part.c
// RUN: done

// Distributed: the link writes an index for each module, and any machine may compile it.
// RUN: clang -flto=thin -fuse-ld=lld -Wl,--thinlto-index-only ?.o
// RUN: for part in $parts; do
// RUN:   clang -O0 -fthinlto-index=$part.o.thinlto.bc -save-temps=obj -x ir -S $part.o -o $part.s
// RUN:   PW_RUN=optimizer-last=show-marks opt -load-pass-plugin=$probe -passes='thinlto<O2>' \
// RUN:     $part.s.3.import.bc -o $part.bc 2> marks$part
// RUN:   clang -O2 -Xclang -disable-llvm-passes -c $part.bc -o native$part.o
// RUN: done
// RUN: FileCheck %s < marks0
// RUN: clang native?.o -o distributed && ./distributed | tr -d '\n' | grep -x 123

// The detour through opt is needed because clang gives plugins no pipeline in this step, though 22
// loads them. Facts stay in the IR.
// RUN: backend() { clang -O2 -fthinlto-index=0.o.thinlto.bc -x ir -c 0.o "$@"; }
// RUN: PW_RUN=optimizer-last=show-marks backend -fpass-plugin=$probe -o ignored.o 2> said
// RUN: not grep 'call of' said
// RUN: backend -emit-llvm -o - | opt -load-pass-plugin=$probe -passes=show-marks -disable-output 2>&1 | FileCheck %s

// The calls that `main` has imported from other modules still have their facts.
// CHECK:      call of puts from 1.c
// CHECK-NEXT: call of puts from 2.c
// CHECK-NEXT: call of puts from 3.c

// In one process, the number of threads makes no difference to the program.
// RUN: for jobs in ${PW_JOBS:-1 4 16}; do
// RUN:   PW_RUN='scalar-late=pw-forward,obfuscate optimizer-last=duplicate-blocks' clang -O2 -flto=thin \
// RUN:     -fuse-ld=lld -Wl,--load-pass-plugin=%plugin,--load-pass-plugin=%example(obfuscate) \
// RUN:     -Wl,--load-pass-plugin=%example(duplicate_blocks),--thinlto-jobs=$jobs ?.o -o linked
// RUN:   cksum < linked
// RUN: done | sort -u | wc -l | grep -x 1
// RUN: llvm-nm linked | grep coin > /dev/null
// RUN: ./linked | tr -d '\n' | grep -x 123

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
