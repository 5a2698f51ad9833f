; Rule `block`: the label stays with its block when the terminator is replaced.
; RUN: %opt -passes='simplifycfg' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: labelled:
; CHECK-NEXT: call void @g(i32 1)
; CHECK-NEXT: br label %join, !pw.a [[NODE:![0-9]+]]
; CHECK: [[NODE]] = !{i32 1, !"block", !"label", null}
define void @f(i1 %c) {
entry:
  br i1 %c, label %labelled, label %join
labelled:
  call void @g(i32 1)
  br i1 true, label %join, label %never, !pw.a !0
never:
  call void @g(i32 2)
  br label %join
join:
  call void @g(i32 3)
  ret void
}

declare void @g(i32)

!0 = !{i32 1, !"block", !"label", null}
