; Rule `covering access`: a `memset` takes the label of one of the stores that it covers.
; RUN: %opt -passes='memcpyopt' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: store i32 0, ptr %q, align 4{{$}}
; CHECK: call void @llvm.memset{{.*}} !pw.a
define void @f(ptr %p, ptr %q) {
  store i32 0, ptr %q
  call void @g()
  %p1 = getelementptr i32, ptr %p, i64 1
  %p2 = getelementptr i32, ptr %p, i64 2
  %p3 = getelementptr i32, ptr %p, i64 3
  store i32 0, ptr %p
  store i32 0, ptr %p1
  store i32 0, ptr %p2, !pw.a !0
  store i32 0, ptr %p3
  ret void
}

declare void @g()

!0 = !{i32 1, !"label", !"a"}
