; Rule `replacement`: the heir takes the label; the heir of an unlabelled operand does not.
; RUN: %opt -passes='function(instcombine,early-cse)' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: shl i32 %x, 1{{$}}
; CHECK: lshr {{.*}} !pw.a
define i32 @rewritten(i32 %x, i32 %y) {
  %neighbour = mul i32 %x, 2
  %sum = add i32 %neighbour, %y
  %labelled = udiv i32 %sum, 8, !pw.a !0
  ret i32 %labelled
}

; CHECK: %first = load {{.*}} !pw.a
; CHECK: %neighbour = load
define i32 @shared(ptr %p, ptr %q) {
  %first = load i32, ptr %p
  %neighbour = load i32, ptr %q
  %labelled = load i32, ptr %p, !pw.a !0
  %a = mul i32 %first, %neighbour
  %b = xor i32 %a, %labelled
  ret i32 %b
}

!0 = !{i32 1, !"label", !"a"}
