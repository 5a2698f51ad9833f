; A spreadsheet takes no array's name for a formula.
; REQUIRES: polly
; RUN: %opt -disable-output %s '-passes=pw-report<scops;csv=->' | FileCheck %s --match-full-lines
; CHECK:      array,element,reads,writes
; CHECK-NEXT: '=1+2,[0],0,1
; CHECK-NEXT: '@sum,[0],0,1
; CHECK-NEXT: a-b,[0],0,1

@"=1+2" = global [2 x i8] zeroinitializer
@"@sum" = global [2 x i8] zeroinitializer
@a-b = global [2 x i8] zeroinitializer

define i32 @main() {
  store i8 1, ptr @"=1+2"
  store i8 1, ptr @"@sum"
  store i8 1, ptr @a-b
  ret i32 0
}
