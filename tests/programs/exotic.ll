; Valid IR of the kinds that trip up bindings.
%pair = type { i32, <2 x float> }
@zeros = constant [4 x i8] zeroinitializer
@"\FF\FEname" = global %pair { i32 1, <2 x float> <float 1.0, float 2.0> }
@wide = global i256 -3
@offset = global i64 ptrtoint (ptr getelementptr (i8, ptr @wide, i64 3) to i64)
@target = global ptr blockaddress(@jumps, %far)
@other = alias i32, ptr @wide
@resolved = ifunc void (), ptr @resolver

define internal ptr @resolver() { ret ptr null }

define i32 @jumps(i32 %x, ptr %p) personality ptr @personality {
  switch i32 %x, label %asm [ i32 1, label %"\C0odd"  i32 -2, label %asm ]
asm:
  callbr void asm "", "!i"() to label %"\C0odd" [label %far]
"\C0odd":
  %"\80r" = invoke i32 @jumps(i32 0, ptr null) [ "deopt"(i32 1) ] to label %indirect unwind label %pad
indirect:
  indirectbr ptr %p, [label %far]
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %caught
far:
  %merged = phi i32 [ 0, %asm ], [ %"\80r", %indirect ]
  ret i32 %merged
}

define void @funclets() personality ptr @__CxxFrameHandler3 {
  invoke void @resolved() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %done
cleanup:
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller
done:
  ret void
}

define void @data(ptr %p, <4 x i32> %v, <vscale x 2 x i64> %s, target("opaque") %t, ...) {
  %old = atomicrmw volatile umax ptr %p, i32 1 seq_cst
  %swap = cmpxchg weak ptr %p, i32 0, i32 1 acq_rel monotonic
  fence syncscope("singlethread") acquire
  %ok = extractvalue { i32, i1 } %swap, 1
  %mixed = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 3, i32 poison>
  %sum = add nsw <vscale x 2 x i64> %s, zeroinitializer
  %each = getelementptr i8, ptr %p, <4 x i32> %v
  %next = va_arg ptr %p, x86_fp80
  %less = fcmp fast olt x86_fp80 %next, 0xK00000000000000000000
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  %exact = call double @llvm.experimental.constrained.fadd.f64(double 1.0, double 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  unreachable
dead:
  %self = getelementptr i8, ptr %self, i64 1
  ret void
}

declare i32 @personality(...)
declare i32 @__CxxFrameHandler3(...)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)
declare void @llvm.experimental.noalias.scope.decl(metadata)

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
