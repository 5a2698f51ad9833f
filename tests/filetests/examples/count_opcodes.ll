; RUN: opt -load-pass-plugin=%example(count_opcodes) -passes='print<opcodes>' %s -o %t.bc 2>&1 | FileCheck %s
; RUN: clang -w %t.bc -o %t && %t

; CHECK:      Analysis 'opcodes' for function 'triple':
; CHECK-NEXT:   2 add
; CHECK-NEXT:   1 ret
define i32 @triple(i32 %x) {
  %two = add i32 %x, %x
  %three = add i32 %two, %x
  ret i32 %three
}

; CHECK-NEXT: Analysis 'opcodes' for function 'main':
; CHECK-NEXT:   1 call
; CHECK-NEXT:   1 ret
; CHECK-NEXT:   1 sub
define i32 @main() {
  %six = call i32 @triple(i32 2)
  %status = sub i32 %six, 6
  ret i32 %status
}
