; Each loss is remarked on, and the summary tells the fates apart.
; RUN: %opt -passes='pw-keep<mine>,function(early-cse,instcombine),pw-report<survival;json=->' \
; RUN:   -pass-remarks-missed=passwright -disable-output %s 2>%t.err | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=remark <%t.err

; CHECK:      {"fact":"!mine","kept":1,"derived":0,"stale":0,"merged":0,"gone":0,"lost":0}
; CHECK-SAME: {"fact":"a","kept":1,"derived":0,"stale":0,"merged":1,"gone":1,"lost":0}
; CHECK-SAME: {"fact":"sure","kept":0,"derived":0,"stale":1,"merged":0,"gone":0,"lost":1}
; REMARK: remark: <unknown>:0:0: InstCombinePass lost fact `sure` on a `mul` in function `f`

; RUN: not %opt -passes='pw-keep<range>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=OWN
; OWN: cannot keep `!range`: LLVM gives it a meaning of its own

define i32 @f(ptr %p, i32 %x) {
  %kept = load i32, ptr %p, !pw.a !0, !pw.sure !2
  %merged = load i32, ptr %p, !pw.a !1
  %gone = sub i32 %x, 7, !pw.a !0
  %rewritten = mul i32 %x, 4, !pw.sure !2, !mine !{}
  %a = udiv i32 %kept, %rewritten
  %b = xor i32 %a, %merged
  ret i32 %b
}

!0 = !{i32 1, !"label", !"a"}
!1 = !{i32 1, !"label", !"b"}
!2 = !{i32 1, !"claim", i64 1, null}
