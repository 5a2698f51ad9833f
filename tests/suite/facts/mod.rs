//! Facts through the Rust API. The keeper's rules are in `tests/filetests/keeper`.

mod claims;
mod edits;
mod format;
mod labels;
mod mutations;
mod truth;

use passwright::{fact::Carrier, prelude::*};

/// Has a carrier of every kind.
const SAMPLE: &str = r#"
@table = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@second = global ptr getelementptr ([4 x i32], ptr @table, i64 0, i64 1)
declare i32 @next(i32, double, <2 x i8>)

define i32 @f(ptr %p, i32 %n) {
entry:
  %variable = alloca { i32, float }
  %first = load i32, ptr getelementptr ([4 x i32], ptr @table, i64 0, i64 2)
  switch i32 %first, label %loop [ i32 7, label %done ]
loop:
  %i = phi i32 [ 0, %entry ], [ %step, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %value = call i32 @next(i32 %i, double 0.1, <2 x i8> <i8 1, i8 1>)
  store i32 %value, ptr %at
  %step = add nsw i32 %i, 1
  %more = icmp slt i32 %step, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %first
}"#;

/// Every carrier of [`SAMPLE`].
fn carriers<'ir>(m: &ModuleView<'ir>) -> Vec<Carrier<'ir>> {
    let f = m.module().function("f").unwrap();
    let step = f.insts().find(|inst| inst.name() == "step").unwrap();
    let mut all: Vec<Carrier> = vec![m.module().into(), f.into()];
    all.extend(m.module().globals().into_iter().map(Carrier::from));
    all.extend(f.arguments().into_iter().map(Carrier::from));
    all.extend(f.blocks().into_iter().map(Carrier::from));
    all.extend(m.get_for::<LoopInfo>(f).unwrap().loops().into_iter().map(Carrier::from));
    all.extend(f.insts().map(Carrier::from));
    all.extend([0, 1].map(|index| Carrier::from(Operand { inst: step, index })));
    all
}
