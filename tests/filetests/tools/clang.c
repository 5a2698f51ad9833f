// clang's flags reach a Rust pass, its remarks and its warnings.
// RUN: probe() { PW_RUN=start=$1 clang -O2 -fpass-plugin=%example(probe) -c %s -o %t.o "${@:2}" 2>&1; }

// RUN: probe doubling -ftime-trace=%t.json -ftime-trace-granularity=0; grep '"name":"doubling"' %t.json
// RUN: probe doubling -ftime-report | grep '%) *doubling'
// RUN: probe doubling -mllvm -print-after=doubling | grep 'IR Dump After doubling on twice'
// RUN: probe doubling -mllvm -opt-bisect-limit=0 | grep 'NOT running pass ([0-9]*) doubling on twice'
// RUN: probe doubling -fsave-optimization-record -foptimization-record-file=%t.yaml; grep Shifted %t.yaml

// RUN: probe nag -Rpass-missed=nag -Rpass-analysis=nag | FileCheck %s
// RUN: probe nag -Wno-pass-failed | not grep .
// CHECK: clang.c:[[@LINE+3]]:{{.*}} remark: missed [-Rpass-missed=nag]
// CHECK: remark: found [-Rpass-analysis=nag]
// CHECK: warning: beware [-Wpass-failed=nag]
int twice(int x) { return x * 2; }
