; No inlined copy has the claims of a function or of its arguments, so they are lost with it.
; RUN: %opt -passes='pw-seal,cgscc(inline),print<pw-survival>' -disable-output %s 2>&1 | FileCheck %s
; CHECK: warning: InlinerPass lost fact `range`
; CHECK: {{^range +0 +0 +0 +0 +0 +2$}}
declare void @work(i32)

define internal void @f(i32 %x) !pw.range !{i32 1, !"claim", i64 1, i64 5, !"argument", i32 0, !"claim", i64 1, i64 5} {
  call void @work(i32 %x)
  ret void
}

define void @caller(i32 %x) {
  call void @f(i32 %x)
  ret void
}
