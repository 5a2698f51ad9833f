; A new global may get the memory of a deleted one. That does not make it the same place.
; RUN: %opt -passes='globalopt' -S %s | FileCheck %s --implicit-check-not='!pw.dead'

@dead = internal global i32 0
@flag = internal global i32 0

; CHECK: store i1 true, ptr @flag, {{.*}} !pw.live
define void @set() {
  store i32 1, ptr @dead, !pw.dead !0
  store i32 7, ptr @flag, !pw.live !0
  ret void
}

define i32 @get() {
  %value = load i32, ptr @flag
  ret i32 %value
}

!0 = !{i32 1, !"label", i32 1}
