// RUN: mine=-fpass-plugin=%example(probe); stock=-fpass-plugin=%plugin
// RUN: export PW_RUN='start=greet<word=hi>,pw-origin optimizer-last=print<pw-facts>'
// RUN: for order in "$mine $stock" "$stock $mine" "$mine $stock $mine $stock"; do \
// RUN:   clang -O2 $order -c %s -o %t.o 2>&1 | FileCheck %s --match-full-lines; done
// CHECK:      hi get
// CHECK-NEXT: instruction 0 of 'get': origin = {{.*}}
// CHECK-NOT:  {{.}}

// RUN: not env PW_RUN=start=greet,nonesuch clang -O2 $mine $stock -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: PW_RUN: at `start`: unknown module pass 'nonesuch'

int get(int *p) { return *p; }
