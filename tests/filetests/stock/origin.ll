; RUN: %opt -passes=pw-origin %s -o %t.bc
; RUN: llvm-dis %t.bc -o - | FileCheck %s --check-prefix=IR
; RUN: %opt -passes='print<pw-facts>' -disable-output %t.bc 2>&1 | FileCheck %s
; RUN: %opt -passes='pw-report<clobbers;json=->' -disable-output %s | FileCheck %s --check-prefix=JSON
; RUN: %opt -passes='pw-strip<other>' -S %t.bc | FileCheck %s --check-prefix=IR
; RUN: %opt -passes='pw-strip<other;origin>' -S %t.bc | not grep pw.origin
; RUN: %opt -passes=pw-strip -S %t.bc | not grep pw.origin

; IR: store i32 1, ptr %p, align 4, !pw.origin [[RECORD:![0-9]+]]
; IR: [[RECORD]] = !{i32 1, !"label", [[VALUE:![0-9]+]]}
; IR: [[VALUE]] = !{!"map", !"function", !"f", !"inst", i64 1}

; CHECK:      instruction 0 of 'f': origin = {"function":"f","inst":0,"clobber":"entry"}
; CHECK-NEXT: instruction 1 of 'f': origin = {"function":"f","inst":1}
; CHECK-NEXT: instruction 3 of 'f': origin = {"function":"f","inst":3,"clobber":{"def":{"inst":1}}}
; CHECK-NEXT: instruction 5 of 'f': origin = {"function":"f","inst":5}
; CHECK-NEXT: instruction 7 of 'f': origin = {"function":"f","inst":7,"clobber":{"phi":{"block":2}}}
; CHECK-NOT:  origin

; JSON: [{"function":"f","inst":0,"clobber":"entry"},
; JSON-SAME: {"function":"f","inst":3,"clobber":"def","at":1},
; JSON-SAME: {"function":"f","inst":7,"clobber":"phi","at":2}]

define i32 @f(ptr %p, i1 %c) {
  %first = load i32, ptr %p
  store i32 1, ptr %p
  %bits = call i32 @llvm.ctpop.i32(i32 %first)
  %again = load i32, ptr %p
  br i1 %c, label %side, label %join
side:
  call void @g()
  br label %join
join:
  %last = load i32, ptr %p
  ret i32 %last
}

declare void @g()
declare i32 @llvm.ctpop.i32(i32)
