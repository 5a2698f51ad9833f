; A fact that the keeper cannot read is refused, since it would otherwise be dropped.
; RUN: not %opt -passes='default<O2>' -disable-output %s 2>&1 | FileCheck %s

; CHECK: error: fact `bound`: it has format version 99
define void @f(ptr %p) {
entry:
  br label %loop
loop:
  %more = load volatile i1, ptr %p
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !{!"pw.bound", !{i32 99, !"claim", i64 1, i64 100}}}
