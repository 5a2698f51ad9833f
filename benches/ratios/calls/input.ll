; Everything here grows with the number of sites: the module, the users of @hook and @shared, and
; in @f the blocks, loops, allocas, phis, cases, and the length of one block.
@shared = global i32 0
@global# = global i32 0
@unused# = global i32 0

declare void @hook(i32) nounwind
declare i32 @throws()
declare i32 @personality(...)
declare i32 @llvm.ctpop.i32(i32)

define internal void @spare#() { ret void }

define internal i32 @leaf#(i32 %x) { \
  %v = load i32, ptr @global# \
  store i32 %x, ptr @shared \
  call void @hook(i32 %v) \
  ret i32 %v \
}

define void @f(ptr %p, i32 %n) personality ptr @personality {
entry:
  %slot# = alloca i32
  switch i32 %n, label %join [
    i32 #, label %case#
  ]
case#: br label %join
join:
  %wide = phi i32 [ 0, %entry ]
    , [ #, %case# ]
  br label %long
long:
  %many# = phi i32 [ #, %join ]
  %line# = load i32, ptr %p
  br label %before0

before#: \
  br label %head# \
head#: \
  %phi# = phi i32 [ 0, %before# ], [ %add#, %latch# ] \
  %gep# = getelementptr i32, ptr %p, i32 %phi# \
  %load# = load i32, ptr %gep# \
  %dead# = add i32 %load#, %n \
  %cmp# = icmp slt i32 %load#, %n \
  br i1 %cmp#, label %then#, label %latch# \
then#: \
  %call# = call i32 @leaf#(i32 %load#) \
  store i32 %call#, ptr %slot# \
  %count# = call i32 @llvm.ctpop.i32(i32 %load#) \
  br label %more# \
more#: \
  br label %latch# \
latch#: \
  %add# = add i32 %phi#, 1 \
  %again# = icmp ult i32 %add#, 100 \
  br i1 %again#, label %head#, label %exit# \
exit#: \
  %invoke# = invoke i32 @throws() to label %before#+ unwind label %pad

beforeSITES:
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}
