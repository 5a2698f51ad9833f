//! The one place that ranks the rules' proposals, merges and writes labels, and gives each fact that
//! is not kept its fate.

mod apply;
mod books;
mod bypass;
mod ledger;
mod plan;
mod symbols;

pub use self::ledger::{Loss, Tally};
#[cfg(test)]
pub(super) use self::plan::Plan;
pub(super) use self::{
    apply::apply,
    books::Books,
    bypass::bypassed,
    ledger::{Ledger, Site},
    plan::plan,
    symbols::follow_symbols,
};
