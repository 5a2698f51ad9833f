//! Changes one property of an instruction: how it is atomic, its predicate, or LLVM's metadata.

use std::ops::RangeInclusive;

use super::FunctionCx;
use crate::{
    Error, Result, analysis::changes::Level, error::require, fact::holder::attach, ffi::*, ir::*,
};

impl<'ir> FunctionCx<'ir> {
    /// Sets the orderings and scope of a load, store, `atomicrmw`, `cmpxchg` or `fence`. With
    /// `None`, a load or store is no longer atomic.
    #[track_caller]
    pub fn set_atomicity(
        &mut self,
        inst: impl Into<Inst<'ir>>,
        atomicity: Option<&Atomicity>,
    ) -> Result<()> {
        use {Opcode::*, Ordering::*};
        let inst = inst.into();
        self.check(inst)?;
        let (opcode, ordering) = (inst.opcode(), atomicity.map(|each| each.ordering));
        let fits = match (opcode, ordering) {
            (Load, _) => !matches!(ordering, Some(Release | AcquireRelease)),
            (Store, _) => !matches!(ordering, Some(Acquire | AcquireRelease)),
            (AtomicRmw | CmpXchg, Some(ordering)) => ordering != Unordered,
            (Fence, Some(ordering)) => !matches!(ordering, Unordered | Monotonic),
            _ => false,
        };
        require!(fits, "a `{opcode}` cannot have the ordering {ordering:?}");
        let on_failure = atomicity.and_then(|each| each.failure_ordering);
        require!(
            on_failure.is_none_or(|ordering| {
                opcode == CmpXchg
                    && matches!(ordering, Monotonic | Acquire | SequentiallyConsistent)
            }),
            "a `{opcode}` cannot have the failure ordering {on_failure:?}"
        );
        if ordering.is_some() && matches!(opcode, Load | Store) {
            let ty = inst.as_store().map_or(inst.ty(), |store| store.value().ty());
            let bits = self.module().layout_of(ty).map(|layout| 8 * layout.store_size);
            require!(
                (ty.is_int() || ty.is_float() || ty.is_pointer())
                    && bits.is_some_and(u64::is_power_of_two)
                    && ty.int_bits().is_none_or(|own| Some(own.into()) == bits),
                "a {ty} cannot be accessed atomically"
            );
        }
        let strongest = ordering.map(|ordering| match ordering {
            Release => Monotonic,
            AcquireRelease => Acquire,
            other => other,
        });
        let raw = PwAtomicity {
            ordering: ordering.map_or(0, |ordering| ordering as u32),
            failure_ordering: on_failure.or(strongest).map_or(0, |ordering| ordering as u32),
            scope: PwStr::new(atomicity.map_or("", |each| &each.scope)),
        };
        // SAFETY: the instruction is live, and the orderings suit it.
        require!(unsafe { pw_inst_set_atomicity(inst.raw(), raw) }, "there are too many scopes");
        self.changed(inst);
        self.scope.note_new_accesses(self.function());
        Ok(())
    }

    /// Changes how an `icmp` compares.
    #[track_caller]
    pub fn set_int_predicate(&mut self, icmp: Compare<'ir>, predicate: IntPredicate) -> Result<()> {
        self.set_predicate(icmp, Opcode::ICmp, predicate.name())
    }

    /// Changes how an `fcmp` compares.
    #[track_caller]
    pub fn set_float_predicate(
        &mut self,
        fcmp: Compare<'ir>,
        predicate: FloatPredicate,
    ) -> Result<()> {
        self.set_predicate(fcmp, Opcode::FCmp, predicate.name())
    }

    #[track_caller]
    fn set_predicate(&mut self, compare: Compare<'ir>, opcode: Opcode, name: &str) -> Result<()> {
        self.check(compare)?;
        require!(compare.opcode() == opcode, "{compare:?} is no `{opcode}`");
        // SAFETY: the comparison is live, and has a predicate of this name.
        unsafe { pw_compare_set_predicate(compare.raw(), PwStr::new(name)) };
        self.changed(*compare);
        Ok(())
    }

    /// Attaches one of LLVM's kinds, whose operands the caller has checked.
    fn attach_tuple(&mut self, inst: Inst<'ir>, kind: &str, operands: &[Option<Metadata<'ir>>]) {
        let types = self.types();
        attach(*inst, types.metadata_kind(kind), Some(types.metadata_tuple(operands)));
    }

    /// Attaches `!nosanitize`, so that sanitizers and coverage leave the instruction alone.
    #[track_caller]
    pub fn set_nosanitize(&mut self, inst: impl Into<Inst<'ir>>) -> Result<()> {
        let inst = inst.into();
        self.check(inst)?;
        self.note_local(Level::Code);
        self.attach_tuple(inst, "nosanitize", &[]);
        Ok(())
    }

    /// Says how often each successor of a `br`, `switch` or `indirectbr` is taken, or each arm of
    /// a `select`.
    #[track_caller]
    pub fn set_branch_weights(
        &mut self,
        inst: impl Into<Inst<'ir>>,
        weights: &[u32],
    ) -> Result<()> {
        let (inst, types) = (inst.into(), self.types());
        self.check(inst)?;
        let count = match inst.opcode() {
            Opcode::Select => 2,
            Opcode::Br | Opcode::Switch | Opcode::IndirectBr => inst.successors().len(),
            other => return Err(Error::edit(format!("a `{other}` has no branch weights"))),
        };
        require!(count > 1, "this `{}` has only one way to go", inst.opcode());
        require!(weights.len() == count, "this needs {count} weights, not {}", weights.len());
        let weights = weights.iter().map(|&n| types.metadata_constant(types.i32().const_int(n)));
        let operands = [types.metadata_string("branch_weights")].into_iter().chain(weights);
        // LLVM counts branch probabilities among the analyses of the CFG.
        self.note_local(Level::Cfg);
        self.attach_tuple(inst, "prof", &Vec::from_iter(operands.map(Some)));
        Ok(())
    }

    /// Promises that the integer that a load or call gives is in this range, or else poison. The
    /// ends may be signed or unsigned numbers of its type.
    #[track_caller]
    pub fn set_range(
        &mut self,
        inst: impl Into<Inst<'ir>>,
        range: RangeInclusive<i128>,
    ) -> Result<()> {
        let (inst, types, (&low, &high)) =
            (inst.into(), self.types(), (range.start(), range.end()));
        self.check(inst)?;
        let (ty, opcode) = (inst.ty().scalar(), inst.opcode());
        let is_source = matches!(opcode, Opcode::Load | Opcode::Call | Opcode::Invoke);
        let Some(bits) = ty.int_bits().filter(|_| is_source) else {
            return Err(Error::edit("only a load or call of integers has a range"));
        };
        let fits = bits >= 127 || (low >= -(1 << (bits - 1)) && high < 1 << bits);
        let end = high.checked_add(1).filter(|_| fits && low <= high);
        let Some(end) = end else {
            return Err(Error::edit(format!("{range:?} is no range of {ty}")));
        };
        let is_partial = bits >= 128 || end.abs_diff(low) < 1 << bits;
        require!(is_partial, "{range:?} rules out no value of {ty}");
        self.note_local_meaning();
        let ends = [low, end].map(|end| Some(types.metadata_constant(ty.const_int(end))));
        self.attach_tuple(inst, "range", &ends);
        Ok(())
    }
}
