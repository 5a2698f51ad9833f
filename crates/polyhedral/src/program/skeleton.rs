//! Reduces a function to its control flow and integer arithmetic.
//!
//! Polly rejects a region for a call, an allocation or a pointer that it cannot follow. Without
//! them it models the loops around calls too, and says how often each of them runs.

use rustc_hash::FxHashMap;

use super::{
    events::{self, Event, Root},
    prepare::Program,
};
use crate::scop::draft::{Builder, Flow, Opcode, TypeKind, Val, identifier};

pub struct Skeleton {
    pub function: Val,
    pub flow: Flow,
    /// What was taken out. Their operands are values of the skeleton.
    pub events: Vec<Event>,
    /// The values that stand for allocations.
    pub allocations: FxHashMap<Val, Root>,
    /// The values that stand for the program's unknown sizes.
    pub sizes: FxHashMap<Val, String>,
}

impl Skeleton {
    /// With `is_entry`, the function runs once, so what it gets from outside is a size of the program.
    pub fn new(
        program: &Program<'_>,
        function: Val,
        constants: &[Option<i64>],
        is_entry: bool,
    ) -> Self {
        let function = Program::specialize(function, constants);
        function.insts().into_iter().for_each(spell_as_division);
        isolate_straight_code(function);
        let (flow, events) = (Flow::of(function), events::scan(program, function));
        let (allocations, sizes) = Default::default();
        let mut skeleton = Self { function, flow, events, allocations, sizes };
        skeleton.remove_effects(program, is_entry);
        let barrier = program.draft.declare(c"pw.barrier", program.draft.byte());
        for block in function.blocks() {
            let builder = Builder::before(block.terminator());
            if skeleton.flow.runs_once(block) && block.successors().len() < 2 {
                // Each loop nest becomes a SCoP of its own, so that one failure does not spread.
                builder.call(barrier);
            } else {
                // Polly drops a statement that writes nothing.
                builder.store(program.draft.byte().integer(0), program.probe);
            }
        }
        skeleton
    }

    fn remove_effects(&mut self, program: &Program<'_>, is_entry: bool) {
        let is_effect = |inst: &Val| {
            (inst.has_effects()
                || inst.is_call() && !is_integer_intrinsic(*inst)
                || inst.is(Opcode::LLVMAlloca))
                && *inst != inst.block().terminator()
                && inst.ty().kind() != TypeKind::LLVMTokenTypeKind
        };
        let effects: Vec<Val> = self.function.insts().into_iter().filter(is_effect).collect();
        let mut stand_ins = FxHashMap::default();
        let mut globals = FxHashMap::default();
        let at_start = |ty| Builder::before(self.function.first_inst()).opaque(ty);
        // A local size must not take the name of a global one.
        let local_name = |value: Val| {
            let name = identifier(&value.name());
            let is_taken = program.unknown_globals.iter().any(|it| identifier(&it.name()) == name);
            if is_taken { name + "_local" } else { name }
        };
        if is_entry {
            let integers =
                self.function.params().into_iter().filter(|p| p.ty().int_bits().is_some());
            self.sizes.extend(integers.map(|param| (param, local_name(param))));
        }
        for &inst in effects.iter().filter(|inst| inst.ty().kind() != TypeKind::LLVMVoidTypeKind) {
            let global = inst.address().filter(|address| program.unknown_globals.contains(address));
            let is_size = is_entry
                && inst.is_call()
                && inst.ty().int_bits().is_some()
                && !inst.name().is_empty()
                && !self.flow.repeats(inst.block());
            let stand_in = match global {
                Some(global) => *globals.entry(global).or_insert_with(|| at_start(inst.ty())),
                None if is_size => at_start(inst.ty()),
                None => Builder::before(inst).opaque(inst.ty()),
            };
            let name = global.map(|global| identifier(&global.name()));
            self.sizes
                .extend(name.or(is_size.then(|| local_name(inst))).map(|name| (stand_in, name)));
            if let root @ Root::Allocation(_) = events::root_of(program, &[], inst) {
                self.allocations.insert(stand_in, root);
            }
            inst.replace_with(stand_in);
            stand_ins.insert(inst, stand_in);
        }
        for operand in self.events.iter_mut().flat_map(|event| &mut event.operands) {
            operand.value = stand_ins.get(&operand.value).copied().unwrap_or(operand.value);
        }
        effects.into_iter().for_each(Val::erase);
    }
}

/// ScalarEvolution understands some of these.
fn is_integer_intrinsic(call: Val) -> bool {
    call.ty().int_bits().is_some()
        && call.callee_name().is_some_and(|name| name.starts_with("llvm."))
}

/// Polly follows a division for all values. It does not follow an arithmetic shift, and assumes
/// that a wide mask or a remainder by a large power of two changes nothing.
fn spell_as_division(inst: Val) {
    use Opcode::*;
    let Some(opcode @ (LLVMAnd | LLVMAShr | LLVMSRem | LLVMURem)) = inst.opcode() else { return };
    let (Some(32 | 64), Some(operand @ 1..0x4000_0000)) =
        (inst.ty().int_bits(), inst.operand(1).as_integer())
    else {
        return;
    };
    let is_wide_power = |number: i64| number >= 256 && number.count_ones() == 1;
    let modulus = match opcode {
        LLVMAShr if operand < 30 => 1 << operand,
        LLVMAnd if is_wide_power(operand + 1) => operand + 1,
        LLVMSRem | LLVMURem if is_wide_power(operand) => operand,
        _ => return,
    };
    let (build, value, modulus) =
        (Builder::before(inst), inst.operand(0), inst.ty().integer(modulus));
    let remainder = |division, value| {
        let multiple = build.binary(LLVMMul, build.binary(division, value, modulus), modulus);
        build.binary(LLVMSub, value, multiple)
    };
    let low_bits =
        || remainder(LLVMSDiv, build.binary(LLVMAdd, remainder(LLVMSDiv, value), modulus));
    inst.replace_with(match opcode {
        LLVMSRem => remainder(LLVMSDiv, value),
        LLVMURem => remainder(LLVMUDiv, value),
        LLVMAnd => low_bits(),
        _ => build.binary(LLVMSDiv, build.binary(LLVMSub, value, low_bits()), modulus),
    });
    inst.erase();
}

/// Leaves one `ret`, and separates the code that always runs once from the branches after it.
fn isolate_straight_code(function: Val) {
    for last in function.blocks().into_iter().map(|block| block.terminator()) {
        // This follows a call such as `exit`, which callers learn of from its event.
        if last.is(Opcode::LLVMUnreachable) {
            Builder::before(last).return_poison(function.return_type());
            last.erase();
        }
    }
    function.run_passes("mergereturn,loop-simplify");
    let flow = Flow::of(function);
    for block in function.blocks() {
        if flow.runs_once(block) && block.successors().len() > 1 {
            block.terminator().split_before();
        }
    }
}
