; A `noalias` scope may hold for one iteration only, so it proves nothing across a back edge.
; RUN: %opt -passes=pw-forward -S %s | FileCheck %s

declare void @llvm.experimental.noalias.scope.decl(metadata)

; CHECK-LABEL: @declared_in_loop(
; CHECK: ret i32 %read
define i32 @declared_in_loop(ptr %a, ptr %b, ptr %flag) {
  store i32 1, ptr %a
  br label %header
header:
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %more = load i1, ptr %flag
  br i1 %more, label %body, label %exit
body:
  store i32 0, ptr %b, !alias.scope !2
  br label %header
exit:
  %read = load i32, ptr %a, !noalias !2
  ret i32 %read
}

; Loop versioning declares no scope, and its check holds for one entry.
; CHECK-LABEL: @undeclared_in_irreducible_cycle(
; CHECK: ret i32 %read
define i32 @undeclared_in_irreducible_cycle(ptr %a, ptr %b, ptr %flag, i1 %side) {
  store i32 1, ptr %a
  br i1 %side, label %test, label %body
test:
  %more = load i1, ptr %flag
  br i1 %more, label %body, label %exit
body:
  store i32 0, ptr %b, !alias.scope !2
  br label %test
exit:
  %read = load i32, ptr %a, !noalias !2
  ret i32 %read
}

; CHECK-LABEL: @within_one_iteration(
; CHECK: ret i32 1
define i32 @within_one_iteration(ptr %a, ptr %b, i1 %side, i1 %more) {
  br label %header
header:
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i32 1, ptr %a, !noalias !2
  br i1 %side, label %write, label %join
write:
  store i32 0, ptr %b, !alias.scope !2
  br label %join
join:
  %read = load i32, ptr %a, !noalias !2
  br i1 %more, label %header, label %exit
exit:
  ret i32 %read
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
