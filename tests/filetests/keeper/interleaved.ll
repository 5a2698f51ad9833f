; Rule `interleaved`: one wide load stands for both fields.
; RUN: %opt -passes=loop-vectorize -force-vector-width=4 -force-vector-interleave=1 \
; RUN:   -enable-interleaved-mem-accesses -S %s | FileCheck %s

; CHECK: load <8 x i32>, {{.*}} !pw.a
; CHECK: store <4 x i32> {{.*}}, align 4{{$}}
define void @f(ptr noalias %p, ptr noalias %q, i64 %n) {
entry:
  %neighbour = icmp eq i64 %n, 0
  br i1 %neighbour, label %exit, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at0 = getelementptr inbounds { i32, i32 }, ptr %p, i64 %i, i32 0
  %at1 = getelementptr inbounds { i32, i32 }, ptr %p, i64 %i, i32 1
  %first = load i32, ptr %at0
  %labelled = load i32, ptr %at1, !pw.a !0
  %sum = add i32 %first, %labelled
  %to = getelementptr inbounds i32, ptr %q, i64 %i
  store i32 %sum, ptr %to
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

!0 = !{i32 1, !"label", !"a"}
