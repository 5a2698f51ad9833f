; Rule `merged symbols`: facts stop no merge and no deletion, and go to the survivor.
; RUN: %opt -passes='constmerge,mergefunc,globaldce' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'
; RUN: %opt -passes=constmerge,mergefunc,globaldce -S %s | grep -cE '^(@|define)' | grep -x 4

; CHECK: = private unnamed_addr constant i32 7, !pw.a
; CHECK: define internal i32 {{.*}} !pw.b
; CHECK: load i32, {{.*}} !pw.a
@one = private unnamed_addr constant i32 7
@two = private unnamed_addr constant i32 7, !pw.a !0
@neighbour = private unnamed_addr constant i32 8
@unused = internal global i32 0, !pw.a !0

define internal i32 @a(ptr %p) unnamed_addr {
  %v = load i32, ptr %p, !pw.a !0
  %w = mul i32 %v, %v
  ret i32 %w
}

define internal i32 @b(ptr %p) unnamed_addr !pw.b !0 {
  %v = load i32, ptr %p
  %w = mul i32 %v, %v
  ret i32 %w
}

define i32 @f() {
  %x = call i32 @a(ptr @one)
  %y = call i32 @b(ptr @two)
  %z = call i32 @b(ptr @neighbour)
  ret i32 %z
}

!0 = !{i32 1, !"label", !"a"}
