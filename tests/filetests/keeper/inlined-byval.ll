; Rule `inlined body`: foreign metadata goes to the copy of a `byval` argument, and to no other access.
; RUN: %opt -passes='pw-keep<mine>,cgscc(inline),globaldce' -S %s | FileCheck %s

; CHECK: call void @llvm.memcpy{{.*}}, !mine
; CHECK: store i64 1, ptr %{{.*}}, align 4{{$}}
; CHECK: call void @llvm.memcpy{{.*}}, i1 false){{$}}
define internal void @callee(ptr byval([4 x i64]) %copy, ptr %out) {
  store i64 1, ptr %copy
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %copy, i64 32, i1 false)
  ret void
}

define i32 @f(ptr %p, ptr %out, i32 %n) {
  call void @callee(ptr byval([4 x i64]) %p, ptr %out), !mine !{}
  %sum = add i32 %n, 1, !mine !{}
  ret i32 %sum
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
