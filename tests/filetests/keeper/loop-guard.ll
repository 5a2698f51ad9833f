; Rule `loop guard`: the tests that vectorizing and unrolling add serve the loop's own.
; RUN: %opt -passes=loop-vectorize -force-vector-width=4 -S %s | FileCheck %s
; RUN: %opt -passes=loop-unroll -unroll-runtime -unroll-count=4 -S %s | FileCheck %s

; CHECK: br i1 %neighbour, label %exit, label %{{[a-z.]+$}}
; CHECK: icmp ult {{.*}} !pw.a [[DERIVED:![0-9]+]]
; CHECK-NEXT: br i1 {{.*}} !pw.a [[DERIVED]]
; CHECK-NOT: store {{.*}} !pw.a
; CHECK: [[DERIVED]] = !{i32 1, !"derived", !"a"}
define void @f(ptr noalias %p, ptr noalias %q, i64 %n) {
entry:
  %neighbour = icmp eq i64 %n, 0
  br i1 %neighbour, label %exit, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop, !pw.a !0
exit:
  ret void
}

!0 = !{i32 1, !"label", !"a"}
