; Rule `promoted argument`: the load moves to the caller with its label, not the call's.
; RUN: %opt -passes='argpromotion' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: define i32 @f
; CHECK: load i32, ptr %p, align 4, !pw.a !{{[0-9]+$}}
; CHECK: load i32, ptr %q, align 4{{$}}
; CHECK: call i32 @callee({{.*}}), !pw.b
define internal i32 @callee(ptr %p, ptr %q) {
  %labelled = load i32, ptr %p, !pw.a !0
  %neighbour = load i32, ptr %q
  %r = add i32 %labelled, %neighbour
  ret i32 %r
}

define i32 @f(ptr %p, ptr %q) {
  %r = call i32 @callee(ptr %p, ptr %q), !pw.b !0
  ret i32 %r
}

!0 = !{i32 1, !"label", !"a"}
