//! Which functions a context may change. These types are public only in name, which seals `Edit`.

use crate::{
    Result, View,
    analysis::{changes::Level, scope::Scope},
    error::require,
    ir::Function,
};

/// The functions that a context may change.
#[derive(Clone, Copy)]
pub enum Reach<'ir> {
    None,
    Only(Function<'ir>),
    All,
}

pub trait Editor<'ir> {
    fn view(&self) -> &View<'ir>;
    fn reach(&self) -> Reach<'ir>;
}

impl<'ir> Reach<'ir> {
    #[inline]
    #[track_caller]
    pub(super) fn check(self, function: Function<'ir>) -> Result<()> {
        let allowed =
            matches!(self, Self::All) || matches!(self, Self::Only(own) if own == function);
        require!(allowed, "this pass may not change function `{}`", function.name());
        Ok(())
    }

    /// The function under which a change is logged. A function pass reports all that it does as a
    /// change to its own function.
    #[inline]
    pub(super) fn logged(self, changed: Option<Function<'ir>>) -> Option<Function<'ir>> {
        if let Self::Only(own) = self { Some(own) } else { changed }
    }

    /// Logs that a declaration or a global variable was added.
    pub(super) fn note_new_symbol(self, scope: &Scope<'ir>) {
        scope.note_local(self.logged(None), Level::Code);
    }
}
