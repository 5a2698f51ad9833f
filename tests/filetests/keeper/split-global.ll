; Rule `split global`: each piece has the label.
; RUN: %opt -passes='globalopt' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: @pair.0 = {{.*}} !pw.a
; CHECK: @pair.1 = {{.*}} !pw.a
@pair = internal global { i32, i32 } zeroinitializer, !pw.a !0
@neighbour = internal global { i32, i32 } zeroinitializer

define i32 @f(i32 %x) {
  %a = load i32, ptr @pair
  %b = load i32, ptr getelementptr ({ i32, i32 }, ptr @pair, i64 0, i32 1)
  %c = load i32, ptr @neighbour
  store i32 %b, ptr @pair
  store i32 %x, ptr getelementptr ({ i32, i32 }, ptr @pair, i64 0, i32 1)
  store i32 %a, ptr @neighbour
  ret i32 %c
}

!0 = !{i32 1, !"label", !"a"}
