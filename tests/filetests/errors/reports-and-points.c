// RUN: plain() { status=0; "$@" 2>%t.err || status=$?; [ $status = 1 ]; not ls %t.out*; \
// RUN:   [ "$(grep -c 'error: ' %t.err)" = 1 ]; not grep -E 'Stack dump|backtrace|PLEASE' %t.err; }
// RUN: clang -emit-llvm -c %s -o %t.bc
// RUN: with_variable() { \
// RUN:   plain env "PW_RUN=$1" %clang -O2 -c %s -o %t.out; FileCheck %s --check-prefix=$2 <%t.err; \
// RUN:   plain env "PW_RUN=$1" %opt -O2 %t.bc -o %t.out; FileCheck %s --check-prefix=$2 <%t.err; }
// RUN: both() { with_variable "start=$1" $2; \
// RUN:   plain %opt %t.bc -o %t.out "-passes=$1"; FileCheck %s --check-prefix=$2 <%t.err; }

// RUN: both 'pw-report<gossip;json=x>' REPORT
// REPORT: unknown report `gossip`; the reports are clobbers, facts

// RUN: both 'pw-report<facts>' MISSING
// MISSING: pass `pw-report`: the report needs `json=PATH`

// RUN: both 'pw-report<facts;json='%t'.nowhere/facts.json>' PATH
// PATH: cannot write `{{.*}}.nowhere/facts.json`: No such file or directory

// RUN: with_variable 'middle=pw-origin' POINT
// POINT: error: PW_RUN: unknown point `middle`; the points are start, early-simplification,

// RUN: with_variable 'pw-origin' FORM
// FORM: error: PW_RUN: `pw-origin` is not POINT=PIPELINE

// Also at a point that this pipeline never reaches.
// RUN: with_variable 'lto-last=nonesuch' PASS
// PASS: error: PW_RUN: at `lto-last`: unknown module pass 'nonesuch'

// RUN: with_variable 'peephole=pw-strip' UNIT
// UNIT: error: PW_RUN: at `peephole`: unknown function pass 'pw-strip'

// A report goes through a link and into a device, and replaces neither.
// RUN: touch %t.json; ln -s %t.json %t.link
// RUN: %opt %t.bc -disable-output -passes='pw-report<facts;json='%t'.link>,pw-report<facts;json=/dev/null>'
// RUN: [ -L %t.link ]; [ -c /dev/null ]; grep -Fx '[]' %t.json

int f(int *p) { return *p; }
