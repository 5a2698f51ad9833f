//! The context of a pass over one component of the call graph.

use crate::{
    Error, FunctionCx,
    analysis::{Source, Target, changes::Level, scope::Run},
    ir::FunctionId,
};

/// Functions that call each other, or one that is in no cycle. The pass has already run on their callees.
///
/// The pass may edit them in any way; LLVM's call graph is updated when it returns. It may add a
/// call to a defined function only if that was already reachable from the caller.
pub struct SccCx<'c> {
    pub(super) run: &'c Run<'c>,
    pub(super) members: Vec<FunctionId>,
    pub(super) edited: Vec<FunctionId>,
}

impl SccCx<'_> {
    /// The functions.
    pub fn functions(&self) -> Vec<FunctionId> {
        self.members.clone()
    }

    /// Reads or edits one of the functions.
    pub fn function<R>(
        &mut self,
        id: &FunctionId,
        edit: impl FnOnce(&mut FunctionCx<'_>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        self.run.scope(|scope| {
            let function = id.get(scope.module).filter(|_| self.members.contains(id));
            let outside =
                || Error::Symbol(format!("function `{}` is not in this component", id.name()));
            let function = function.ok_or_else(outside)?;
            // It is listed first, so that a panic which the pass catches cannot hide its edits.
            let is_new = !self.edited.contains(id);
            self.edited.extend(is_new.then(|| id.clone()));
            let result = edit(&mut FunctionCx::new(Source {
                scope,
                target: Target::Function(function.raw()),
            }));
            if scope.changes(function).total < Level::Code && is_new {
                self.edited.pop();
            }
            result
        })
    }
}
