; Rule `location`: a copy becomes loads, which nothing else ties to it.
; RUN: %opt -passes='sroa' -S %s | FileCheck %s --implicit-check-not='!pw.' --implicit-check-not='!dbg'

; CHECK: load i32, ptr %from, {{.*}} !pw.a
; CHECK: getelementptr {{.*}} !pw.a
; CHECK: load i32, {{.*}} !pw.a
; CHECK: store i32 {{.*}}, ptr %to, align 4{{$}}
define void @f(ptr %from, ptr %to) {
  %pair = alloca { i32, i32 }
  call void @llvm.memcpy.p0.p0.i64(ptr %pair, ptr %from, i64 8, i1 false), !pw.a !0
  %second = getelementptr i8, ptr %pair, i64 4
  %a = load i32, ptr %pair
  %b = load i32, ptr %second
  %sum = add i32 %a, %b
  store i32 %sum, ptr %to
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

!0 = !{i32 1, !"label", !"a"}
