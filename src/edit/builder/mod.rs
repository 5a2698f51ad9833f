//! The cursor that inserts instructions.

mod instructions;
mod recipe;
mod sequences;
mod special;
mod terminator;

use std::ptr::null_mut;

use inkwell::llvm_sys::debuginfo::{LLVMDIBuilderCreateDebugLocation, LLVMGetSubprogram};
use recipe::Recipe;
pub(super) use recipe::check_call;
pub use special::InlineAsm;

use super::FunctionCx;
use crate::{Result, analysis::changes::Level, error::require, ffi::*, ir::*};

/// A place in a function at which instructions are built, each after the last.
///
/// New instructions have the source location of the one that the builder was placed at. Nothing
/// is folded: a method named after an opcode makes exactly one instruction, or returns an error and
/// makes none.
pub struct Builder<'a, 'ir> {
    cx: &'a mut FunctionCx<'ir>,
    /// A bad place is reported by each attempt to build there.
    place: Result<Place<'ir>>,
}

#[derive(Clone, Copy)]
struct Place<'ir> {
    block: Block<'ir>,
    /// `None` is the end of a block that has no terminator.
    next: Option<Inst<'ir>>,
    location: LLVMMetadataRef,
    /// Whether `next` is a terminator, which a new one replaces.
    replaces_next: bool,
}

impl<'ir> FunctionCx<'ir> {
    #[inline]
    fn builder(
        &mut self,
        place: Result<(Block<'ir>, Option<Inst<'ir>>, Option<Inst<'ir>>)>,
    ) -> Builder<'_, 'ir> {
        let place = place.map(|(block, next, located)| {
            // SAFETY: the instruction and the function are live.
            let location = unsafe {
                let own = located.map_or(null_mut(), Inst::raw_location);
                // In a function with debug info, the verifier wants a location on each call.
                let scope = if own.is_null() {
                    LLVMGetSubprogram(self.function().raw())
                } else {
                    null_mut()
                };
                if scope.is_null() {
                    own
                } else {
                    LLVMDIBuilderCreateDebugLocation(self.types().raw(), 0, 0, scope, null_mut())
                }
            };
            Place { block, next, location, replaces_next: false }
        });
        Builder { cx: self, place }
    }

    /// Builds just before `inst`.
    #[inline]
    #[track_caller]
    pub fn before(&mut self, inst: impl Into<Inst<'ir>>) -> Builder<'_, 'ir> {
        let inst = inst.into();
        self.builder(self.check(inst).map(|()| (inst.block(), Some(inst), Some(inst))))
    }

    /// Builds just after `inst`; after a phi, that is after all of its block's phis.
    ///
    /// After an `invoke`, it is at the start of the normal destination. If that has phis or other
    /// predecessors, this first splits the edge.
    #[track_caller]
    pub fn after(&mut self, inst: impl Into<Inst<'ir>>) -> Builder<'_, 'ir> {
        let inst = inst.into();
        if inst.opcode() == Opcode::Invoke {
            let block = self.check(inst).and_then(|()| self.block_after_invoke(inst));
            return self.builder(block.map(|block| (block, block.first_ordinary(), Some(inst))));
        }
        let next =
            || if inst.as_phi().is_some() { inst.block().first_ordinary() } else { inst.next() };
        self.builder(self.check(inst).map(|()| (inst.block(), next(), Some(inst))))
    }

    /// Builds at the top of the block, after its phis and exception pad.
    #[track_caller]
    pub fn at_start(&mut self, block: Block<'ir>) -> Builder<'_, 'ir> {
        self.builder(
            self.check(block).map(|()| (block, block.first_ordinary(), block.first_ordinary())),
        )
    }

    /// Builds at the bottom of the block, before its terminator if it has one.
    #[track_caller]
    pub fn at_end(&mut self, block: Block<'ir>) -> Builder<'_, 'ir> {
        self.builder(self.check(block).map(|()| (block, block.terminator(), block.last())))
    }

    /// Builds where the function starts, after its first `alloca`s.
    #[track_caller]
    pub fn at_entry(&mut self) -> Builder<'_, 'ir> {
        let entry = self.function().entry().expect("a context's function has a body");
        let next = std::iter::successors(entry.first(), |inst| inst.next())
            .find(|i| i.as_alloca().is_none());
        self.builder(Ok((entry, next, next)))
    }
}

impl<'ir> Builder<'_, 'ir> {
    /// Makes types and constants.
    pub fn types(&self) -> Types<'ir> {
        self.cx.types()
    }

    /// From now on, gives new instructions the source location of `inst`.
    #[track_caller]
    pub fn locate_at(&mut self, inst: impl Into<Inst<'ir>>) -> &mut Self {
        let model = self.cx.before(inst).place;
        self.place =
            self.place.clone().and_then(|place| Ok(Place { location: model?.location, ..place }));
        self
    }

    /// Where an instruction with this opcode goes, if it can go here.
    #[inline]
    #[track_caller]
    fn place_for(&self, opcode: Opcode) -> Result<Place<'ir>> {
        let place = self.place.clone()?;
        if opcode == Opcode::Phi {
            let mut insts = std::iter::successors(place.block.first(), |inst| inst.next());
            let after_phis = insts.find(|inst| inst.as_phi().is_none());
            return Ok(Place { next: after_phis, ..place });
        }
        if place.next.is_none() || (opcode.is_terminator() && !place.replaces_next) {
            require!(
                place.block.terminator().is_none(),
                "{:?} already has its terminator",
                place.block
            );
            require!(place.next.is_none(), "a terminator goes at the end of its block");
        }
        let in_loop = self.cx.scope.run.is_in_loop();
        require!(!(in_loop && opcode.is_terminator()), "a loop pass cannot add a terminator");
        Ok(place)
    }

    /// Builds an instruction. `recipe` must have the number and kinds of operands that `opcode` takes.
    #[inline]
    #[track_caller]
    fn build(&mut self, opcode: Opcode, recipe: Recipe<'_, 'ir>) -> Result<Inst<'ir>> {
        let place = self.place_for(opcode)?;
        let calls_intrinsic = matches!(opcode, Opcode::Call | Opcode::Invoke)
            && recipe.operands[0].as_function().is_some_and(Function::is_intrinsic);
        for &operand in &recipe.operands[calls_intrinsic.into()..] {
            self.cx.check(operand)?;
        }
        let inst = recipe.create(opcode, self.cx.module(), || match opcode.is_terminator() {
            true => self.prepare_end(place, recipe.ty.and_then(Type::return_type), recipe.operands),
            false => Ok(()),
        })?;
        self.insert(inst, opcode, place)
    }

    /// Inserts an unlinked instruction at a place that `place_for` has accepted.
    #[inline]
    #[track_caller]
    fn insert(&mut self, inst: Inst<'ir>, opcode: Opcode, place: Place<'ir>) -> Result<Inst<'ir>> {
        if let Some(old) = place.next.filter(|_| opcode.is_terminator()) {
            return self.supersede(old, inst, place);
        }
        self.link(inst, place);
        Ok(inst)
    }

    #[inline]
    fn link(&mut self, inst: Inst<'ir>, place: Place<'ir>) {
        self.cx.note_local(Level::Code);
        self.cx.recheck(|| [inst]);
        let (next, kept) = (place.next.map_or(null_mut(), |next| next.raw()), self.cx.kept());
        // SAFETY: the builder borrows the context, so its place is still live.
        unsafe {
            pw_inst_insert(&kept, inst.raw(), place.block.live_block(), next, place.location)
        };
        let is_noted = {
            let changes = self.cx.scope.changes(self.cx.function());
            changes.stale_clobbers && changes.new_accesses
        };
        if !is_noted && (inst.writes_memory() || inst.reads_memory()) {
            self.cx.scope.note_new_accesses(self.cx.function());
        }
    }

    /// The instruction that computes a constant expression from its [parts](Constant::parts).
    #[track_caller]
    pub fn instruction_of(&mut self, expression: Constant<'ir>) -> Result<Inst<'ir>> {
        let Some(opcode) = expression.expression_opcode() else {
            return Err(crate::Error::edit(format!("{expression:?} is no constant expression")));
        };
        let place = self.place_for(opcode)?;
        // SAFETY: it is a constant expression.
        self.insert(
            unsafe { Inst::from_raw(pw_expression_as_inst(expression.raw())) },
            opcode,
            place,
        )
    }

    /// A copy of one of this function's instructions, with its operands, location and facts.
    #[track_caller]
    pub fn clone_of(&mut self, original: impl Into<Inst<'ir>>) -> Result<Inst<'ir>> {
        let original = original.into();
        self.cx.check(original)?;
        let place = self.place_for(original.opcode())?;
        self.cx.scope.facts().flush()?;
        if original.is_terminator() {
            self.prepare_end(place, Some(original.ty()), &Vec::from_iter(original.operands()))?;
        }
        // SAFETY: the original is live.
        let copy = unsafe { Inst::from_raw(LLVMInstructionClone(original.raw())) };
        let location = original.raw_location();
        self.insert(copy, original.opcode(), Place { location, ..place })
    }
}
