; Rule `copy`: each copy has the label, and copies of its operands get none.
; RUN: %opt -passes='cgscc(inline),globaldce' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: define i32 @f
; CHECK-COUNT-2: load i32, {{.*}} !pw.a
define internal i32 @callee(ptr %p, i64 %i) {
  %neighbour = getelementptr i32, ptr %p, i64 %i
  %labelled = load i32, ptr %neighbour, !pw.a !0
  ret i32 %labelled
}

define i32 @f(ptr %p, i64 %i, i64 %j) {
  %a = call i32 @callee(ptr %p, i64 %i)
  %b = call i32 @callee(ptr %p, i64 %j)
  %r = add i32 %a, %b
  ret i32 %r
}

!0 = !{i32 1, !"label", !"a"}
