; The label of a block that a module pass deletes goes to no other block.
; RUN: %opt -passes='ipsccp,print<pw-survival>' -S %s 2>&1 | FileCheck %s --implicit-check-not='!pw.a'
; CHECK: {{^a +0 +0 +0 +0 +1 +0$}}
define void @f(ptr %p) {
entry:
  br i1 true, label %done, label %never
never:
  store i32 0, ptr %p
  br label %done, !pw.a !{i32 1, !"block", !"label", null}
done:
  ret void, !other !{}
}
