; Rule `stay`: hoisting drops metadata, and the keeper puts it back.
; RUN: %opt -passes='simplifycfg' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: mul i32 %x, 3, !pw.a
; CHECK: select
define i32 @f(i32 %x, i1 %c) {
entry:
  %neighbour = xor i32 %x, 1
  br i1 %c, label %then, label %join
then:
  %labelled = mul i32 %x, 3, !pw.a !0
  br label %join
join:
  %r = phi i32 [ %labelled, %then ], [ %neighbour, %entry ]
  ret i32 %r
}

!0 = !{i32 1, !"label", !"a"}
