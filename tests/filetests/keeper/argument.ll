; Rule `argument`: the label follows its argument when an earlier one is removed.
; RUN: %opt -passes='deadargelim' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: define internal i32 @callee(i32 %labelled, i32 %neighbour) !pw.a [[NODE:![0-9]+]]
; CHECK: [[NODE]] = !{i32 1, !"argument", i32 0, !"label", null}
define internal i32 @callee(i32 %dead, i32 %labelled, i32 %neighbour) !pw.a !0 {
  %r = sub i32 %labelled, %neighbour
  ret i32 %r
}

define i32 @f(i32 %x, i32 %y) {
  %r = call i32 @callee(i32 0, i32 %x, i32 %y)
  ret i32 %r
}

!0 = !{i32 1, !"argument", i32 1, !"label", null}
