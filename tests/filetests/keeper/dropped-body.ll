; A function that is defined elsewhere keeps its label when its body goes.
; RUN: %opt -passes='elim-avail-extern,print<pw-survival>' -S %s 2>&1 | FileCheck %s
; CHECK-DAG: {{^a +1 +0 +0 +0 +0 +0$}}
; CHECK-DAG: declare !pw.a {{.*}} @elsewhere()
define available_externally void @elsewhere() !pw.a !{i32 1, !"label", null} {
  ret void
}

define void @caller() {
  call void @elsewhere()
  ret void
}
