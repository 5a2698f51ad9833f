; Rules `expansion` and `serving operand`: what a labelled instruction expands to is derived.
; RUN: %opt -passes='div-rem-pairs' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: sdiv i32 %x, %y{{$}}
; CHECK: mul {{.*}} !pw.a [[DERIVED:![0-9]+]]
; CHECK: sub {{.*}} !pw.a [[DIRECT:![0-9]+]]
; CHECK-DAG: [[DERIVED]] = !{i32 1, !"derived", !"a"}
; CHECK-DAG: [[DIRECT]] = !{i32 1, !"label", !"a"}
define i32 @f(i32 noundef %x, i32 noundef %y) {
  %neighbour = sdiv i32 %x, %y
  %labelled = srem i32 %x, %y, !pw.a !0
  %r = xor i32 %neighbour, %labelled
  ret i32 %r
}

!0 = !{i32 1, !"label", !"a"}
