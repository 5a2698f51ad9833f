; A frontend's claim is stale until `pw-seal` has run. One with any other fingerprint stays so.
; RUN: %opt -passes='print<pw-facts>,pw-seal' %s -o %t.bc 2>&1 | FileCheck %s --check-prefix=BEFORE
; RUN: %opt -passes='print<pw-facts>,function(loop-unroll),print<pw-facts>' -disable-output %t.bc 2>&1 | FileCheck %s --match-full-lines

; BEFORE: bound = 999 (stale)

; CHECK:     argument 1 of 'f': sure = null
; CHECK-DAG: instruction 3 of 'f': sure = null (stale)
; CHECK-DAG: loop 1 of 'f': bound = 999
; CHECK:     loop {{[0-9]}} of 'f': bound = 249

define void @f(ptr %p, i64 %n) !pw.sure !{i32 1, !"argument", i32 1, !"claim", i64 1, null} {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store volatile i64 %i, ptr %p
  %next = add nuw i64 %i, 1, !pw.sure !{i32 1, !"claim", i64 2, null}
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !{!"pw.bound", !{i32 1, !"claim", i64 1, i64 999}}, !{!"llvm.loop.unroll.count", i32 4}}
