//! What a machine instruction shows of the path through the IR.

use passwright::prelude::*;
use passwright_binary::map::PieceKind;

use super::numbering::Numbering;
use crate::codegen::MachineInst;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    /// It shows nothing. The back end moves, copies and speculates such instructions freely.
    None,
    /// It runs only as a part of this IR instruction, and at most once each time that that runs.
    Witness(Witness),
    /// It may stand for any IR instruction that could have been a witness.
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Witness {
    pub origin: usize,
    /// Whether it keeps its order with the other witnesses of its block. A plain store does not.
    pub is_ordered: bool,
}

/// The evidence of each instruction of one machine block.
pub(super) fn of_block(
    ir: &Numbering<'_>,
    insts: &[MachineInst],
) -> impl Iterator<Item = Evidence> {
    let mut first_branch: Option<Option<usize>> = None;
    insts.iter().map(move |inst| {
        let evidence = of_inst(ir, inst);
        // What follows a conditional branch need not run, though its block does.
        let evidence = match first_branch {
            Some(origin) if origin.is_some() && origin == inst.origin => Evidence::None,
            Some(_) if evidence != Evidence::None => Evidence::Unknown,
            _ => evidence,
        };
        if inst.kind.contains(PieceKind::CONDITIONAL) {
            first_branch.get_or_insert(inst.origin);
        }
        evidence
    })
}

fn of_inst(ir: &Numbering<'_>, inst: &MachineInst) -> Evidence {
    use Opcode::*;
    let is = |kind: PieceKind| inst.kind.intersects(kind);
    let branches = is(PieceKind::CONDITIONAL | PieceKind::INDIRECT);
    let Some(origin) = inst.origin else {
        let acts = branches || is(PieceKind::CALL | PieceKind::STORE) || inst.is_volatile;
        return if acts && !is(PieceKind::FRAME) { Evidence::Unknown } else { Evidence::None };
    };
    let from = ir.insts[origin];
    let witness = |is_ordered: bool| Evidence::Witness(Witness { origin, is_ordered });
    match from.opcode() {
        Br | Switch | IndirectBr if branches && from.successors().len() > 1 => witness(true),
        // The back end makes branches of its own for these.
        Select | UDiv | SDiv | URem | SRem | UiToFp | FpToUi | AtomicRmw | CmpXchg if branches => {
            Evidence::None
        }
        Call if branches && !is(PieceKind::CALL) => Evidence::None,
        _ if branches => Evidence::Unknown,
        _ if is(PieceKind::PREDICATED) || from.is_atomic() => Evidence::None,
        // An intrinsic may become a loop, and a call that writes no memory may move.
        Call | Invoke if is(PieceKind::CALL) && from.writes_memory() && !is_intrinsic(from) => {
            witness(true)
        }
        Store if is(PieceKind::STORE) => witness(from.is_volatile()),
        Load if is(PieceKind::LOAD) && from.is_volatile() => witness(true),
        _ => Evidence::None,
    }
}

fn is_intrinsic(inst: Inst<'_>) -> bool {
    inst.as_call().and_then(Call::intrinsic).is_some()
}
