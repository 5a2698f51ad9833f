$group = comdat any
%opaque = type opaque
%pair = type { i32, [2 x i64], { i8, ptr } }
@number = global i32 7
@table = internal constant [2 x ptr] [ptr @helper, ptr blockaddress(@jumps, %far)]
@shared = linkonce_odr global %pair zeroinitializer, comdat($group)
@unknown = external global %opaque
@other = alias i32, ptr @number
@llvm.compiler.used = appending global [1 x ptr] [ptr @number], section "llvm.metadata"

declare void @may_throw()
declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)
declare void @llvm.assume(i1)
declare i32 @llvm.ctlz.i32(i32, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)

define internal i32 @helper(i32 %x, ptr %p) {
  %result = musttail call i32 @helper(i32 %x, ptr %p)
  ret i32 %result
}

define i32 @loops(ptr %p, i32 %n, i1 %c, <2 x i32> %v, <vscale x 2 x i64> %wide) {
entry:
  %slot = alloca %pair
  call void @llvm.assume(i1 %c)
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%i1, %latch]
  %field = getelementptr inbounds %pair, ptr %slot, i32 0, i32 1, i32 %i
  store i64 1, ptr %field, !nontemporal !0
  br label %inner
inner:
  %j = phi i64 [0, %outer], [%j1, %inner]
  %at = getelementptr inbounds i32, ptr %p, i64 %j
  %old = load i32, ptr %at, !range !1
  %new = call i32 @llvm.ctlz.i32(i32 %old, i1 true)
  store i32 %new, ptr %at
  %j1 = add nuw i64 %j, 1
  %more = icmp ult i64 %j1, 9
  br i1 %more, label %inner, label %latch, !prof !2
latch:
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %p, i64 8, i1 false)
  %i1 = add nsw i32 %i, 1
  switch i32 %i1, label %outer [i32 5, label %exit  i32 9, label %exit]
exit:
  %lane = extractelement <2 x i32> %v, i32 0
  %many = getelementptr %pair, ptr %p, <2 x i32> %v, <2 x i32> <i32 2, i32 2>
  %swap = cmpxchg ptr @number, i32 %lane, i32 %n seq_cst monotonic
  %was = extractvalue { i32, i1 } %swap, 0
  %asm = call i32 asm "", "=r,r"(i32 %was)
  %called = call i32 @helper(i32 %asm, ptr %p)
  ret i32 %called
dead:
  %self = add i32 %self, 1
  br label %dead
}

define void @jumps(ptr %target, double %x) strictfp personality ptr @__gxx_personality_v0 {
entry:
  %sum = call double @llvm.experimental.constrained.fadd.f64(double %x, double %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  indirectbr ptr %target, [label %near, label %far]
near:
  invoke void @may_throw() to label %far unwind label %pad
far:
  ret void
pad:
  %thrown = landingpad { ptr, i32 } catch ptr null
  resume { ptr, i32 } %thrown
}

define void @funclets() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_throw() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %caught = catchpad within %switch [ptr null]
  call void @may_throw() ["funclet"(token %caught)]
  catchret from %caught to label %done
cleanup:
  %cleaning = cleanuppad within none []
  cleanupret from %cleaning unwind to caller
done:
  ret void
}

define internal i32 @leaf(i32 %x, ptr %p) {
entry:
  %cell = alloca i32
  store i32 %x, ptr %cell
  call void @may_throw(), !mine !0
  %small = icmp slt i32 %x, 3
  br i1 %small, label %early, label %late
early:
  ret i32 0
late:
  %held = load i32, ptr %cell
  store i32 %held, ptr %p
  ret i32 %held
}

define i32 @retries(i32 %n, ptr %p) personality ptr @__gxx_personality_v0 {
entry:
  %first = call i32 @leaf(i32 1, ptr %p)
  br label %again
again:
  %tried = phi i32 [%first, %entry], [%got, %again], [%seen, %pad]
  %got = invoke i32 @leaf(i32 %tried, ptr %p) to label %again unwind label %pad
pad:
  %seen = phi i32 [%tried, %again]
  %thrown = landingpad { ptr, i32 } catch ptr null
  %enough = icmp eq i32 %seen, %n
  br i1 %enough, label %done, label %again
done:
  ret i32 %seen
}

!0 = !{i32 1}
!1 = !{i32 0, i32 99}
!2 = !{!"branch_weights", i32 8, i32 1}
