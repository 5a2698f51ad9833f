; RUN: opt -load-pass-plugin=%example(liveness) -passes='print<liveness>' %s -disable-output 2>&1 | FileCheck %s

; CHECK:      entry: ; {%n, %k}
; CHECK:      loop: ; {%n, %k}
; CHECK-NEXT:   %i = phi {{.*}}; {%n, %k, %i}
; CHECK-NEXT:   %next = add {{.*}}; {%n, %k, %next}
; CHECK:      done: ; {%k}
; CHECK-NEXT:   ret i32 %k ; {}
; CHECK-NEXT: dead: ; unreachable
define i32 @count(i32 %n, i32 %k, i32 %unused) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ %unused, %dead ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %k
dead:
  br label %loop
}
