//! Cloning a whole function.

use rustc_hash::FxHashMap;

use super::{ModuleEditor, common::check_symbol_name, module::change_linkage};
use crate::{Result, analysis::changes::Level, error::require, ffi::*, ir::*};

/// What [`ModuleEditor::clone_function`] has made: the new function, and LLVM's value map.
#[derive(Clone, Debug)]
pub struct ClonedFunction<'ir> {
    function: Function<'ir>,
    copies: FxHashMap<Value<'ir>, Value<'ir>>,
}

impl<'ir> ClonedFunction<'ir> {
    /// `arguments` stand for those of the original.
    pub(super) fn new(
        original: Function<'ir>,
        function: Function<'ir>,
        arguments: Vec<Value<'ir>>,
    ) -> Self {
        let arguments = original.arguments().into_iter().map(Value::from).zip(arguments);
        Self { function, copies: arguments.chain(parts(original).zip(parts(function))).collect() }
    }

    /// Takes each second instruction as the copy of what the first was the copy of.
    pub(super) fn follow(&mut self, replaced: Vec<(Inst<'ir>, Inst<'ir>)>) {
        let replaced: FxHashMap<Value<'ir>, Value<'ir>> =
            replaced.into_iter().map(|(old, new)| (*old, *new)).collect();
        self.copies.values_mut().for_each(|copy| *copy = *replaced.get(copy).unwrap_or(copy));
    }

    /// The new function.
    pub fn function(&self) -> Function<'ir> {
        self.function
    }

    /// The copy of one of the original's arguments, blocks or instructions.
    pub fn copy_of(&self, original: impl Into<Value<'ir>>) -> Option<Value<'ir>> {
        self.copies.get(&original.into()).copied()
    }
}

/// LLVM clones these one for one and in order.
fn parts(function: Function<'_>) -> impl Iterator<Item = Value<'_>> {
    let blocks = function.blocks().into_iter().map(Value::from);
    blocks.chain(function.insts().map(Value::from))
}

impl<'ir> ModuleEditor<'ir> {
    /// Adds a copy of a function to the module, with its attributes, debug info and facts. If the
    /// name is taken, LLVM adds a suffix. Recursive calls in the copy still call the original.
    ///
    /// The original must be valid. It must not have an `indirectbr` to a computed address, since
    /// that address could lead from the copy into a block of the original.
    #[track_caller]
    pub fn clone_function(
        &mut self,
        original: Function<'ir>,
        name: &str,
        linkage: Linkage,
    ) -> Result<ClonedFunction<'ir>> {
        self.prepare_clone(original, name)?;
        // SAFETY: the original is a valid definition, and neither name is one of LLVM's.
        let function = unsafe {
            let raw = pw_function_clone(original.raw());
            LLVMSetValueName2(raw, name.as_ptr().cast(), name.len());
            Function::from_raw(raw)
        };
        self.scope.note(Some(function), Level::Cfg);
        self.scope.note_new_accesses(function);
        change_linkage(function.into(), linkage);
        let arguments = function.arguments().into_iter().map(Value::from).collect();
        Ok(ClonedFunction::new(original, function, arguments))
    }

    /// Checks that the function can be cloned under this name, and writes its facts to the IR.
    #[track_caller]
    pub(super) fn prepare_clone(&self, original: Function<'ir>, name: &str) -> Result<()> {
        check_symbol_name(name)?;
        require!(!original.is_declaration(), "function `{}` has no body", original.name());
        let is_computed_jump = |end: Inst<'ir>| {
            end.opcode() == Opcode::IndirectBr && end.operands().any(|to| !is_fixed_target(to))
        };
        require!(
            !original.blocks().into_iter().filter_map(Block::terminator).any(is_computed_jump),
            "cannot clone `{}`: it has an `indirectbr` to a computed address",
            original.name()
        );
        self.scope.verify(original)?;
        self.scope.settle_loops(original);
        self.scope.facts().flush()
    }
}

fn is_fixed_target(operand: Value<'_>) -> bool {
    operand.as_block().is_some() || operand.as_constant().is_some()
}
