; Rule `invoke`: a call that is inlined into a `try` block keeps its label.
; RUN: %opt -passes='cgscc(inline),globaldce' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'
; RUN: %opt -passes='cgscc(inline)' -S %s | not grep passwright-tag

; CHECK: invoke void @g(i32 1)
; CHECK-NEXT: to label {{.*}} unwind label %pad{{$}}
; CHECK: invoke void @g(i32 2)
; CHECK-NEXT: to label {{.*}} !pw.a
define internal void @callee() {
  call void @g(i32 1)
  call void @g(i32 2), !pw.a !0
  ret void
}

define void @f() personality ptr @personality {
  invoke void @callee() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

declare void @g(i32)
declare i32 @personality(...)

!0 = !{i32 1, !"label", !"a"}
