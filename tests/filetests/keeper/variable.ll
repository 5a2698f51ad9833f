; Rule `variable`: a promoted variable's label goes to the values that it held.
; RUN: %opt -passes='mem2reg' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: define i32 @f({{.*}} !pw.a [[ARGUMENT:![0-9]+]]
; CHECK: mul i32 %y, 3, !pw.a
; CHECK: phi {{.*}} !pw.a
; CHECK: [[ARGUMENT]] = !{i32 1, !"argument", i32 1, !"value", !"a"}
define i32 @f(i1 %c, i32 %x, i32 %y) {
entry:
  %labelled = alloca i32, !pw.a !0
  %neighbour = alloca i32
  %other = xor i32 %y, 1
  store i32 %other, ptr %neighbour
  store i32 %x, ptr %labelled
  br i1 %c, label %then, label %join
then:
  %product = mul i32 %y, 3
  store i32 %product, ptr %labelled
  br label %join
join:
  %a = load i32, ptr %labelled
  %b = load i32, ptr %neighbour
  %r = add i32 %a, %b
  ret i32 %r
}

!0 = !{i32 1, !"label", !"a"}
