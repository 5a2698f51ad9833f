; Rule `inlined body`: what takes a call's place is derived, unless it has a label of its own.
; RUN: %opt -passes='cgscc(inline),globaldce,print<pw-facts>' -disable-output %s 2>&1 | FileCheck %s --match-full-lines

; CHECK-NOT:  {{.}}
; CHECK:      instruction 0 of 'f': a = "call" (derived)
; CHECK-NEXT: instruction 1 of 'f': a = "own"
; CHECK-NEXT: instruction 4 of 'f': a = "own"
; CHECK-NOT:  {{.}}
define internal void @callee(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q, !pw.a !{i32 1, !"label", !"own"}
  ret void
}

define void @f(ptr %p, ptr %q) {
  call void @callee(ptr %p, ptr %q), !pw.a !{i32 1, !"label", !"call"}
  %neighbour = load volatile i32, ptr %p
  call void @callee(ptr %q, ptr %p)
  ret void
}
