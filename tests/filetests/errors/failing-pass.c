// One plain error, exit status 1 and no output file, in opt and in clang.

// RUN: plain() { status=0; "$@" 2>%t.err || status=$?; [ $status = 1 ]; not ls %t.out*; \
// RUN:   [ "$(grep -c 'error: ' %t.err)" = 1 ]; not grep -E 'Stack dump|backtrace|PLEASE' %t.err; }
// RUN: clang -O1 -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: both() { \
// RUN:   plain opt -load-pass-plugin=%example(probe) %t.bc -o %t.out "-passes=$1"; \
// RUN:   FileCheck %s --check-prefix=$2 <%t.err; \
// RUN:   for level in -O0 -O2; do \
// RUN:     plain env "PW_RUN=start=$1" clang $level -fpass-plugin=%example(probe) -c %s -o %t.out; \
// RUN:     FileCheck %s --check-prefix=$2 <%t.err; \
// RUN:   done; }

// RUN: both fails FAILS
// FAILS: error: {{.*}}pass `fails` failed on function `first`: no luck

// RUN: both panics PANICS
// PANICS: error: {{.*}}pass `panics` failed on function `first`: panicked at {{.*}}probe.rs:{{[0-9]+}}:{{[0-9]+}}: out of ideas

// RUN: not env PW_BACKTRACE=1 opt -load-pass-plugin=%example(probe) -passes=panics -disable-output %t.bc 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=PANICS,STACK
// STACK: FunctionPass>::run

// RUN: both bad-drop DROP
// DROP: error: a destructor in the plugin panicked at {{.*}}: dropped a bomb

// RUN: both double-panic DOUBLE
// DOUBLE: error: panic in a destructor during cleanup: panicked at {{.*}}: dropped a bomb

// RUN: not env RUST_BACKTRACE=0 opt -load-pass-plugin=%example(probe) -passes=refused -disable-output %t.bc 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REFUSED --implicit-check-not=PassAdaptor
// RUN: not env RUST_BACKTRACE=1 opt -load-pass-plugin=%example(probe) -passes=refused -disable-output %t.bc 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=REFUSED,CALLER
// REFUSED: error: {{.*}}pass `refused` failed on function `first`: cannot erase {{.*}} (at {{.*}}probe.rs:
// CALLER: PassAdaptor

// RUN: both breaks BREAKS
// BREAKS: error: pass `breaks` failed on function `first`: it left invalid IR in function `first`: Basic Block in function 'first' does not have terminator

// RUN: both 'greet<colour=red>' UNKNOWN
// UNKNOWN: error: {{.*}}pass `greet`: unknown parameter `colour`; it takes word, times, loud

// RUN: both 'greet<times=many>' VALUE
// VALUE: error: {{.*}}pass `greet`: parameter `times`: `many` is no u32

// RUN: both 'fails<x>' NONE
// NONE: error: {{.*}}pass `fails`: unknown parameter `x`; it takes none

int first(int x) { return x + 1; }
int second(int x) { return x + 2; }
