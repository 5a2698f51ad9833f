; A label on a loop goes to each loop that is made of it, and to no other.
; RUN: %opt -passes='function(loop-unroll),print<pw-facts>' -unroll-runtime -unroll-count=4 -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=loop

; CHECK-COUNT-2: loop {{[0-9]+}} of 'f': a = "a"
define void @f(ptr noalias %p, ptr noalias %q, i64 %n) {
entry:
  %neighbour = icmp eq i64 %n, 0
  br i1 %neighbour, label %exit, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store volatile i64 %i, ptr %p
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop, !llvm.loop !1
exit:
  ret void
}

define void @neighbour(ptr noalias %p, ptr noalias %q, i64 %n) {
entry:
  %neighbour = icmp eq i64 %n, 0
  br i1 %neighbour, label %exit, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store volatile i64 %i, ptr %p
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

!0 = !{i32 1, !"label", !"a"}
!1 = distinct !{!1, !2}
!2 = !{!"pw.a", !0}
