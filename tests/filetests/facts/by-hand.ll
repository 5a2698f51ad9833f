; A frontend writes facts as plain metadata, and they come through linking and optimization.
; RUN: echo '!pw.unit = !{!0} !0 = !{i32 1, !"label", !"other"}' | llvm-link %s - -o %t.bc
; RUN: %opt -passes='default<O2>,print<pw-facts>' -disable-output %t.bc 2>&1 | FileCheck %s --match-full-lines

; CHECK:      module: unit = "main"
; CHECK-NEXT: module: unit = "other"
; CHECK-NEXT: global 'key': secret = {"level":3}
; CHECK-NEXT: function 'f': owners = ["ada",null,true,1.5]
; CHECK-NEXT: argument 0 of 'f': range = [0,9]
; CHECK-NEXT: instruction 0 of 'f': secret = {"level":3}
; CHECK-NEXT: instruction 1 of 'f': secret = {"level":3} (derived)

@key = global i32 0, !pw.secret !0

define i32 @f(i32 %x) !pw.owners !1 !pw.range !2 {
  %v = load i32, ptr @key, !pw.secret !0
  %r = udiv i32 %v, %x, !pw.secret !3
  ret i32 %r
}

!pw.unit = !{!4}

!0 = !{i32 1, !"label", !{!"map", !"level", i8 3}}
!1 = !{i32 1, !"label", !{!"list", !"ada", null, i1 true, double 1.5}}
!2 = !{i32 1, !"argument", i32 0, !"value", !{!"args", i32 0, i32 9}}
!3 = !{i32 1, !"derived", !{!"map", !"level", i8 3}}
!4 = !{i32 1, !"label", !"main"}
