; Rule `operand`: the label follows its operand to the other side.
; RUN: %opt -passes='instcombine' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: add i32 %x, 5, !pw.a [[NODE:![0-9]+]]
; CHECK: [[NODE]] = !{i32 1, !"operand", i32 0, !"label", null}
define i32 @f(i32 %x) {
  %r = add i32 5, %x, !pw.a !0
  ret i32 %r
}

!0 = !{i32 1, !"operand", i32 1, !"label", null}
