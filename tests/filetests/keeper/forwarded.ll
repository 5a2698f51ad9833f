; A label that describes the value goes to the stored value; a plain one does not.
; RUN: %opt -passes='early-cse' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: mul i32 %x, 3, !pw.secret
define i32 @f(ptr %p, i32 %x) {
  %neighbour = xor i32 %x, 1
  %value = mul i32 %x, 3
  store i32 %value, ptr %p
  %labelled = load i32, ptr %p, !pw.a !0, !pw.secret !1
  %r = add i32 %labelled, %neighbour
  ret i32 %r
}

!0 = !{i32 1, !"label", !"a"}
!1 = !{i32 1, !"value", null}
