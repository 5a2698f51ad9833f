; Has a loop and a coroutine intrinsic, so that every pass of a default pipeline runs on it.
define i1 @f(ptr %p, ptr %handle) {
entry:
  br label %loop
loop:
  %more = load volatile i1, ptr %p
  br i1 %more, label %loop, label %exit
exit:
  %done = call i1 @llvm.coro.done(ptr %handle)
  ret i1 %done
}

declare i1 @llvm.coro.done(ptr)
