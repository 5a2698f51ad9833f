//! The one place that ranks the rules' proposals, merges and writes labels, and accounts for each fact.

mod apply;
mod bypass;
mod plan;

pub(super) use self::{
    apply::apply,
    bypass::bypassed,
    plan::{Plan, plan},
};
