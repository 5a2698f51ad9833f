; Rule `inlined argument`: the label goes to what the caller passed.
; RUN: %opt -passes='cgscc(inline),globaldce' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: mul i32 %x, 3, !pw.a
define internal i32 @callee(i32 %neighbour, i32 %labelled) !pw.a !0 {
  %r = sub i32 %neighbour, %labelled
  ret i32 %r
}

define i32 @f(i32 %x) {
  %first = xor i32 %x, 1
  %second = mul i32 %x, 3
  %r = call i32 @callee(i32 %first, i32 %second)
  ret i32 %r
}

!0 = !{i32 1, !"argument", i32 1, !"label", null}
