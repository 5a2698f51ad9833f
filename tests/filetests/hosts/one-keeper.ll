; Whichever plugin owns the keeper, it merges labels by the type that only the other knows.
; RUN: mine=-load-pass-plugin=%example(probe); stock=-load-pass-plugin=%plugin
; RUN: for order in "$mine $stock" "$stock $mine"; do \
; RUN:   opt $order -passes='function(early-cse),print<pw-facts>,print<pw-survival>' -disable-output %s 2>&1 | FileCheck %s; done

; CHECK: instruction 0 of 'f': visits = 7
; CHECK: {{visits +1 +0 +0 +1 +0 +0}}

define i32 @f(ptr %p) {
  %a = load i32, ptr %p, !pw.visits !{i32 1, !"label", i64 3}
  %b = load i32, ptr %p, !pw.visits !{i32 1, !"label", i64 4}
  %c = mul i32 %a, %b
  ret i32 %c
}
