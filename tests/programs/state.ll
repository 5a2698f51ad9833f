; Has each kind of state that a fingerprint covers or leaves out, in LLVM 17's spelling.
%pair = type { i32, i64 }

@.str.1 = private unnamed_addr constant [2 x i8] c"a\00"
@.str.2 = private unnamed_addr constant [3 x i8] c"bb\00"
@0 = private constant { ptr, i32 } { ptr @1, i32 11 }
@1 = private constant { ptr, i32 } { ptr @0, i32 12 }
@part.0 = internal global i32 0
@part.1 = internal global i32 0
@pairs = thread_local global [4 x %pair] zeroinitializer
@jumps.labels = internal constant [1 x ptr] [ptr blockaddress(@jumps, %left)]
@other_name = alias i32, ptr @part.1

declare void @use(...)
declare void @take(ptr, i8)
declare void @check(i32)
declare i32 @personality(...)
declare i1 @llvm.experimental.constrained.fcmp.f64(double, double, metadata, metadata)
declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, i32, <2 x i1>, <2 x i32>)
declare <2 x i32> @llvm.experimental.vector.reverse.v2i32(<2 x i32>)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.va_start(ptr)
declare i64 @llvm.read_register.i64(metadata)

define void @memory(ptr nocapture %p, i32 signext %x, ...) {
  %variable = alloca %pair, align 8
  call void @llvm.lifetime.start.p0(i64 16, ptr %variable)
  call void @llvm.va_start(ptr %variable)
  %acquired = load atomic i32, ptr %p syncscope("singlethread") acquire, align 4
  %device = load volatile i16, ptr %p, align 2
  %updated = atomicrmw umax ptr %p, i32 %x monotonic, align 4
  %exchanged = cmpxchg weak ptr %p, i32 %x, i32 7 acq_rel monotonic, align 4
  %old = extractvalue { i32, i1 } %exchanged, 0
  fence release
  %field = getelementptr inbounds %pair, ptr %p, i32 %x, i32 1
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %variable, ptr %field, i64 8, i1 false)
  ret void
}

define void @numbers(double %d, i32 %x, <2 x i32> %v, <2 x i1> %mask, ptr %p) "denormal-fp-math"="ieee" {
  %quotient = fdiv arcp double %d, 3.000000e+00, !fpmath !{float 2.5}
  %long = fadd fp128 0xL00000000000000004000000000000000, 0xL00000000000000000000000000000000
  %wide = add nsw i256 1606938044258990275541962092341162602522202993782792835301376, 1
  %shifted = lshr exact i32 %x, 2
  %splat = mul <2 x i32> %v, <i32 3, i32 3>
  %shuffled = shufflevector <2 x i32> %splat, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %masked = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, i32 4, <2 x i1> %mask, <2 x i32> %v)
  %reversed = call <2 x i32> @llvm.experimental.vector.reverse.v2i32(<2 x i32> %masked)
  %frozen = freeze i32 undef
  ret void
}

define i1 @strict(double %d) strictfp {
  %equal = call i1 @llvm.experimental.constrained.fcmp.f64(double %d, double 0.0, metadata !"oeq", metadata !"fpexcept.strict") strictfp
  %register = call i64 @llvm.read_register.i64(metadata !{!"rsp"}) strictfp
  ret i1 %equal
}

define void @constants(i64 %x) {
  %text = load i8, ptr @.str.1, align 1
  %linked = load ptr, ptr @0, align 8
  %part = load i32, ptr @part.0, align 4
  %inside = load i64, ptr getelementptr inbounds ([4 x %pair], ptr @pairs, i64 0, i64 2, i32 1), align 8
  %size = add i64 %x, ptrtoint (ptr getelementptr (i16, ptr null, i64 1) to i64)
  ret void
}

define void @calls(ptr %p, ptr %callee) personality ptr @personality {
entry:
  tail call void @take(ptr byval(i64) %p, i8 zeroext 1) nobuiltin nounwind
  call coldcc void %callee() [ "deopt"(i32 5) ]
  %assembled = call i32 asm sideeffect "nop", "=r"()
  invoke void @check(i32 9) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %caught
done:
  ret void
}

define i32 @jumps(i32 %x) {
entry:
  %target = load ptr, ptr @jumps.labels, align 8
  indirectbr ptr %target, [label %left, label %right]
left:
  ret i32 1
right:
  switch i32 %x, label %left [ i32 41, label %last ]
last:
  %chosen = add i32 %x, 1
  ret i32 %chosen
}

define i32 @guards(i32 %x, i32 %k) {
entry:
  %small = icmp ult i32 %x, 4
  br i1 %small, label %either, label %second
second:
  %same = icmp eq i32 %x, %k
  br i1 %same, label %either, label %joined
either:
  %guarded = mul i32 %x, 3
  br label %joined
joined:
  %merged = phi i32 [ 1, %either ], [ 2, %second ]
  %always = mul i32 %x, 5
  br label %loop
loop:
  %early = mul i32 %x, 7
  call void @check(i32 6)
  %again = icmp sgt i32 %k, 100
  br i1 %again, label %loop, label %done
done:
  %after = mul i32 %x, 9
  ret i32 %merged
}

define void @twins(ptr %p) {
entry:
  br label %loop
loop:
  %before = load i1, ptr %p, align 1
  store i1 false, ptr %p, align 1
  %later = load i1, ptr %p, align 1
  br i1 %before, label %loop, label %done
done:
  %ended = alloca i8, align 1
  ret void
}

; The outer loop's only back edge also closes the inner loop.
define void @nest(i1 %again) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %again, label %inner, label %outer
}
