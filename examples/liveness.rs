//! Finds the values that are live at each point: a backward dataflow problem on sets.
//!
//! ```text
//! cargo build --example liveness
//! opt -load-pass-plugin=target/debug/examples/libliveness.so -passes='print<liveness>' \
//!   -disable-output input.ll
//! ```

use passwright::{dataflow::*, prelude::*};

#[derive(Default)]
struct Liveness;

impl<'ir> SetProblem<'ir> for Liveness {
    const DIRECTION: Direction = Direction::Backward;

    fn transfer(&self, inst: Inst<'ir>, live: &mut Changes<'ir>) {
        live.remove(inst);
        let Some(phi) = inst.as_phi() else {
            return inst.operands().for_each(|operand| live.insert(operand));
        };
        // A phi uses each value at the end of the block that it comes from.
        for (value, from) in phi.incoming() {
            live.insert_towards(from, value);
        }
    }
}

passwright::plugin!("liveness", |r| r.analysis::<Sets<Liveness>>("liveness"));
