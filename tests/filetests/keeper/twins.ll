; Rule `twin`: each fact of a merged function's code is on the survivor's, or is counted.
; RUN: %opt -passes='pw-seal,mergefunc,print<pw-facts>,print<pw-survival>' -disable-output %s 2>&1 | FileCheck %s
; RUN: not %opt -passes='pw-seal,mergefunc,pw-require<sure>' -disable-output %s

; CHECK-DAG: warning: MergeFunctionsPass {{lost|made}} fact `sure`
; CHECK-DAG: instruction 0 of '{{.}}': first =
; CHECK-DAG: instruction 0 of '{{.}}': second =
; CHECK-DAG: {{^sure +0 +0 +(1 +0 +0 +0|0 +0 +0 +1)$}}
define internal i32 @a(ptr %p) unnamed_addr {
  %v = load i32, ptr %p, !pw.first !0
  %w = mul i32 %v, %v, !pw.sure !1
  ret i32 %w
}

define internal i32 @b(ptr %p) unnamed_addr {
  %v = load i32, ptr %p, !pw.second !0
  %w = mul i32 %v, %v
  ret i32 %w
}

define i32 @f(ptr %p) {
  %x = call i32 @a(ptr %p)
  %y = call i32 @b(ptr %p)
  ret i32 %y
}

!0 = !{i32 1, !"label", null}
!1 = !{i32 1, !"claim", i64 1, null}
