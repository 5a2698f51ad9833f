//! The ways in which an instruction uses a secret.

use passwright::prelude::*;
use rustc_hash::FxHashMap;

use crate::trail::TrailId;

/// Each field has the trail of a secret that is used in that way.
#[derive(Clone, Copy, Debug, Default)]
pub struct Use {
    /// As the [`decider`], as the length of a copy, or as the mask of an access.
    pub decision: Option<TrailId>,
    /// As an address, or as the number of a vector's element.
    pub address: Option<TrailId>,
    /// As any operand.
    pub operand: Option<TrailId>,
    /// It is given to code that cannot be seen.
    pub unseen: Option<TrailId>,
    /// The result is secret, which it is not once it is declassified.
    pub result: Option<TrailId>,
}

impl Use {
    pub fn any(self) -> Option<TrailId> {
        self.operand.or(self.unseen).or(self.result)
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            decision: self.decision.or(other.decision),
            address: self.address.or(other.address),
            operand: self.operand.or(other.operand),
            unseen: self.unseen.or(other.unseen),
            result: self.result.or(other.result),
        }
    }
}

/// The instructions that use a secret in any context.
pub type Uses<'ir> = FxHashMap<Inst<'ir>, Use>;

/// The operand that chooses where an instruction goes, or which value it takes.
pub fn decider(inst: Inst<'_>) -> Option<Value<'_>> {
    match inst.opcode() {
        Opcode::Br => inst.as_branch()?.condition(),
        Opcode::Switch | Opcode::Select | Opcode::IndirectBr => inst.operand(0),
        _ => inst.as_call().map(Call::callee),
    }
}
