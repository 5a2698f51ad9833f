; Rule `promoted argument`, where the loaded pointer is promoted in turn.
; RUN: %opt -passes='cgscc(argpromotion),print<pw-facts>' -disable-output %s 2>&1 | FileCheck %s --match-full-lines

; CHECK-NOT:  {{.}}
; CHECK:      instruction {{.}} of 'f': a = "pointer"
; CHECK-NEXT: instruction {{.}} of 'f': a = "value" (derived)
; CHECK-NEXT: instruction {{.}} of 'f': a = "value"
; CHECK-NOT:  {{.}}
define internal i32 @callee(ptr %p, ptr %q) {
  %pointer = load ptr, ptr %p, !pw.a !{i32 1, !"label", !"pointer"}
  %field = getelementptr i32, ptr %pointer, i64 2
  %value = load i32, ptr %field, !pw.a !{i32 1, !"label", !"value"}
  %neighbour = load i32, ptr %q
  %r = add i32 %value, %neighbour
  ret i32 %r
}

define i32 @f(ptr %p, ptr %q) {
  %r = call i32 @callee(ptr %p, ptr %q)
  ret i32 %r
}
