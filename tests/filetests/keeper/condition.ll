; Rule `condition`: the branch that unswitching makes serves the comparison that it tests.
; RUN: %opt -passes='loop-mssa(simple-loop-unswitch<nontrivial>)' -S %s | FileCheck %s

; CHECK: br i1 %labelled, {{.*}} !pw.a [[DERIVED:![0-9]+]]
; CHECK-NOT: {{(call|br i1 %more).*}} !pw.a
; CHECK: [[DERIVED]] = !{i32 1, !"derived", !"a"}
define void @f(i32 noundef %x) {
entry:
  %labelled = icmp eq i32 %x, 0, !pw.a !0
  br label %loop
loop:
  %chosen = select i1 %labelled, i32 1, i32 2
  %more = call i1 @g(i32 %chosen)
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare i1 @g(i32)

!0 = !{i32 1, !"label", !"a"}
