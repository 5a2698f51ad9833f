; The always-inliner's callers are watched, whether the callee or the call has the attribute.
; RUN: %opt -passes='always-inline,globaldce,print<pw-facts>' -disable-output %s 2>&1 | FileCheck %s --match-full-lines

; CHECK-NOT:  {{.}}
; CHECK:      instruction 0 of 'by_callee': a = "first" (derived)
; CHECK-NEXT: instruction 0 of 'by_call': a = "second" (derived)
; CHECK-NEXT: instruction 0 of 'untouched': a = "third"
; CHECK-NOT:  {{.}}
define internal void @always(ptr %p) alwaysinline {
  store i32 1, ptr %p
  ret void
}

define void @ordinary(ptr %p) {
  store i32 2, ptr %p
  ret void
}

define void @by_callee(ptr %p) {
  call void @always(ptr %p), !pw.a !{i32 1, !"label", !"first"}
  ret void
}

define void @by_call(ptr %p) {
  call void @ordinary(ptr %p) alwaysinline, !pw.a !{i32 1, !"label", !"second"}
  ret void
}

define void @untouched(ptr %p) {
  call void @ordinary(ptr %p), !pw.a !{i32 1, !"label", !"third"}
  ret void
}
