//! Prints states beside the IR.

use std::fmt::Write;

use crate::ir::*;

/// Comments start in this column, unless the instruction is longer.
const COLUMN: usize = 60;

/// The body of a function, with a comment after each label and instruction for which `note` has one.
pub(super) fn beside<'ir>(
    function: Function<'ir>,
    mut note: impl FnMut(Value<'ir>) -> Option<String>,
) -> String {
    let mut out = String::new();
    let mut line = |code: &str, value: Value<'ir>| {
        _ = match note(value) {
            Some(note) => writeln!(out, "{code:<COLUMN$} ; {note}"),
            None => writeln!(out, "{code}"),
        };
    };
    for block in function.blocks() {
        line(&format!("{}:", format!("{block:?}").trim_start_matches('%')), *block);
        block.insts().for_each(|inst| line(&inst.to_string(), *inst));
    }
    out
}

/// As [`beside`], where `states` gives the state at each point of a block.
pub(super) fn of_points<'ir, S>(
    function: Function<'ir>,
    states: impl Fn(Block<'ir>) -> Vec<S>,
    describe: impl Fn(S) -> String,
) -> String {
    let mut rest = Vec::new().into_iter();
    beside(function, |value| {
        let Some(block) = value.as_block() else { return rest.next().map(&describe) };
        rest = states(block).into_iter();
        Some(rest.next().map_or_else(|| "unreachable".into(), &describe))
    })
}
