; Rule `inlined body`: adjacent calls keep their labels apart, and a callee's label goes to its code.
; RUN: for inliner in 'cgscc(inline)' always-inline; do \
; RUN:   %opt "-passes=$inliner,globaldce,print<pw-facts>,print<pw-survival>" -S %s -o %t.ll 2>&1 | FileCheck %s --match-full-lines; \
; RUN:   not grep bitcast %t.ll; done

; CHECK-NOT:  {{.}}
; CHECK:      instruction 0 of 'f': a = "first" (derived)
; CHECK-NEXT: instruction 0 of 'f': hot = null (derived)
; CHECK-NEXT: instruction 1 of 'f': hot = null (derived)
; CHECK-NEXT: instruction 2 of 'f': a = "third" (derived)
; CHECK-NEXT: instruction 2 of 'f': hot = null (derived)
; CHECK-NEXT: fact kept derived stale merged gone lost
; CHECK-NEXT: a 0 2 0 2 0 0
; CHECK-NEXT: hot 0 3 0 1 0 0
define internal void @callee(ptr %p) alwaysinline !pw.hot !{i32 1, !"label", null} {
  store volatile i32 1, ptr %p
  ret void
}

define void @f(ptr %p) {
  call void @callee(ptr %p), !pw.a !{i32 1, !"label", !"first"}
  call void @callee(ptr %p)
  call void @callee(ptr %p), !pw.a !{i32 1, !"label", !"third"}
  ret void
}
