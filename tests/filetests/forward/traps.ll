; Shapes that C rarely gives, where a careless proof would remove the load.
; RUN: %opt -passes=pw-forward -S %s | FileCheck %s

; Without inbounds, 4 * 2^62 comes round to the start.
; CHECK-LABEL: @address_wraps(
; CHECK: ret i32 %r
define i32 @address_wraps(ptr %a, i64 %i, i32 %v) {
  store i32 %v, ptr %a
  %positive = icmp sgt i64 %i, 0
  br i1 %positive, label %write, label %exit
write:
  %p = getelementptr i32, ptr %a, i64 %i
  store i32 0, ptr %p
  br label %exit
exit:
  %r = load i32, ptr %a
  ret i32 %r
}

; CHECK-LABEL: @address_cannot_wrap(
; CHECK: ret i32 %v
define i32 @address_cannot_wrap(ptr %a, i64 %i, i32 %v) {
  store i32 %v, ptr %a
  %positive = icmp sgt i64 %i, 0
  br i1 %positive, label %write, label %exit
write:
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %p
  br label %exit
exit:
  %r = load i32, ptr %a
  ret i32 %r
}

; %i differs from %k in the iteration that writes, but the last iteration's %k is another.
; CHECK-LABEL: @guard_of_another_iteration(
; CHECK: ret i32 %r
define i32 @guard_of_another_iteration(ptr %a, i64 %i, i64 %n, i32 %v) {
entry:
  %home = getelementptr inbounds i32, ptr %a, i64 %n
  store i32 %v, ptr %home
  br label %loop
loop:
  %k = call i64 @next()
  %done = icmp eq i64 %k, %n
  br i1 %done, label %exit, label %test
test:
  %differs = icmp ne i64 %i, %k
  br i1 %differs, label %write, label %loop
write:
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %p
  br label %loop
exit:
  %r = load i32, ptr %home
  ret i32 %r
}

; The same, in a cycle with two entries, which LoopInfo does not see.
; CHECK-LABEL: @irreducible(
; CHECK: ret i32 %r
define i32 @irreducible(ptr %a, i64 %n, i1 %c, i32 %v) {
entry:
  %home = getelementptr inbounds i32, ptr %a, i64 %n
  store i32 %v, ptr %home
  br i1 %c, label %left, label %right
left:
  %i = phi i64 [ 0, %entry ], [ %j, %right ]
  %next = add nsw i64 %i, 1
  %p = getelementptr inbounds i32, ptr %a, i64 %next
  store i32 0, ptr %p
  %more = call i64 @next()
  %done = icmp eq i64 %more, %i
  %same = icmp eq i64 %i, %n
  %stop = and i1 %done, %same
  br i1 %stop, label %exit, label %right
right:
  %j = phi i64 [ 1, %entry ], [ %next, %left ]
  br label %left
exit:
  %r = load i32, ptr %home
  ret i32 %r
}

; Both edges of the branch lead to the write, so the condition says nothing.
; CHECK-LABEL: @both_edges(
; CHECK: ret i32 %r
define i32 @both_edges(ptr %a, i64 %i, i32 %v) {
  store i32 %v, ptr %a
  %zero = icmp eq i64 %i, 0
  br i1 %zero, label %write, label %write
write:
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %p
  %r = load i32, ptr %a
  ret i32 %r
}

; CHECK-LABEL: @other_type(
; CHECK: ret i32 %r
define i32 @other_type(ptr %a, i8 %v) {
  store i8 %v, ptr %a
  %r = load i32, ptr %a
  ret i32 %r
}

; One load's replacement is a phi that uses it, and another's is a load that has gone.
; CHECK-LABEL: @chains(
; CHECK-NOT: load
; CHECK: ret i32 %x
define i32 @chains(ptr %a, ptr %b, i1 %c) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 0, %entry ], [ %first, %loop ]
  store i32 %x, ptr %a
  %first = load i32, ptr %a
  store i32 %first, ptr %b
  %second = load i32, ptr %b
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %second
}

; CHECK-LABEL: @not_optimized(
; CHECK: ret i32 %r
define i32 @not_optimized(ptr %a, i32 %v) noinline optnone {
  store i32 %v, ptr %a
  %r = load i32, ptr %a
  ret i32 %r
}

declare i64 @next() memory(inaccessiblemem: readwrite)
