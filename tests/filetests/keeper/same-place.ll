; Rule `same place`: two stores become one, which has neither's location.
; RUN: %opt -passes='instcombine' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: join:
; CHECK: %storemerge = phi {{.*}} !pw.a [[DERIVED:![0-9]+]]
; CHECK: store i32 %storemerge, ptr %p, {{.*}} !pw.a
; CHECK: store i32 0, ptr %q, align 4{{$}}
; CHECK: [[DERIVED]] = !{i32 1, !"derived", !"a"}
define void @f(ptr %p, ptr %q, i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  store i32 %x, ptr %p
  br label %join
else:
  store i32 %y, ptr %p, !pw.a !0
  br label %join
join:
  store i32 0, ptr %q
  ret void
}

!0 = !{i32 1, !"label", !"a"}
