//! The calls that `docs/transforms.md` describes.

mod calls;
mod control_flow;
mod functions;
mod instructions;
mod random;

use passwright::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mark(u32);

impl Fact for Mark {
    const NAME: &str = "mark";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tainted;

impl Fact for Tainted {
    const NAME: &str = "tainted";
    const DESCRIBES_VALUE: bool = true;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Proven;

impl Fact for Proven {
    const NAME: &str = "proven";
    const KIND: Kind = Kind::Claim;
}

fn inst<'ir>(function: Function<'ir>, name: &str) -> Inst<'ir> {
    function.insts().find(|inst| inst.name() == name).unwrap()
}

fn block<'ir>(function: Function<'ir>, name: &str) -> Block<'ir> {
    function.blocks().into_iter().find(|block| block.name() == name).unwrap()
}
