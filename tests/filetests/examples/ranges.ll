; RUN: opt -load-pass-plugin=%example(ranges) -passes='print<ranges>' %s -disable-output 2>&1 | FileCheck %s
; RUN: opt -load-pass-plugin=%example(ranges) -passes=store-ranges %s -S | FileCheck %s --check-prefix=STORED

; CHECK:      %i = phi {{.*}}; 0 to 99
; CHECK-NEXT: %next = add {{.*}}; 1 to 100
; CHECK:      %twice = mul {{.*}}; 200 to 200
; CHECK-NEXT: %wraps = add {{.*}}; -128 to 127
; CHECK:      never: ; unreachable
; CHECK:      %result = phi {{.*}}; 200 to 200
; STORED:     %next = add nsw i32 %i, 1, !pw.range
define i32 @count(i8 %byte) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 100
  br i1 %more, label %loop, label %after
after:
  %twice = mul i32 %next, 2
  %wraps = add i8 %byte, 1
  %low = and i32 %twice, 15
  %huge = icmp sgt i32 %low, 15
  br i1 %huge, label %never, label %done
never:
  br label %done
done:
  %result = phi i32 [ %twice, %after ], [ -1, %never ]
  ret i32 %result
}
