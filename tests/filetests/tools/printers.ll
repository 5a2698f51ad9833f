; An analysis of each unit has a printer.
; RUN: opt -load-pass-plugin=%example(probe) -passes='print<names>,print<depth>' -disable-output %s 2>&1 | FileCheck %s
; CHECK:      Analysis 'names' for module '{{.*}}printers.ll':
; CHECK-NEXT: idle and spin
; CHECK-NEXT: Analysis 'depth' for loop %again in function 'spin':
; CHECK-NEXT: Depth(
; CHECK-NEXT: 1,

define void @idle() {
  ret void
}

define void @spin() {
  br label %again
again:
  br label %again
}
