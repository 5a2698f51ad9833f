; Each of the nine labels ends in one column, whichever pass deletes its carrier.
; RUN: for passes in globalopt,globaldce ipsccp,globaldce,deadargelim 'default<O2>'; do \
; RUN:   %opt "-passes=$passes,print<pw-survival>" -disable-output %s 2>&1 \
; RUN:   | awk '$1 == "a" { print $2 + $4 + $5 + $6 + $7 }' | grep -x 9; done

@unused = internal global i32 0, !pw.a !0

define internal i32 @dead(ptr %p) !pw.a !{i32 1, !"label", null, !"argument", i32 0, !"label", null} {
  %v = load i32, ptr %p, !pw.a !0
  ret i32 %v
}

define i32 @f(ptr %p, i32 %x) {
entry:
  %kept = load i32, ptr %p, !pw.a !0
  br i1 true, label %done, label %never
never:
  store i32 %x, ptr %p, !pw.a !{i32 1, !"label", null, !"operand", i32 0, !"label", null}
  br label %done, !pw.a !{i32 1, !"block", !"label", null}
done:
  %constant = add i32 2, 3, !pw.a !0
  %r = udiv i32 %kept, %constant
  ret i32 %r
}

!0 = !{i32 1, !"label", null}
