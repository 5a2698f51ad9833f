//! Replaces each bound that its loop's code overrules, and tells the user.

use std::{collections::BTreeSet, io::Write};

use anyhow::Result;
use passwright::{Bound, BoundSource, prelude::*};

use crate::limits::{Code, Excess};

/// `told` has the macros that have had a warning, since the optimizer copies loops.
pub(crate) fn correct(m: &mut ModuleCx<'_>, told: &mut BTreeSet<String>) -> Result<()> {
    if !m.read(|m| Ok(m.has_facts()?))? {
        return Ok(());
    }
    m.edit(|m| {
        for function in m.module().definitions() {
            for of in m.get_for::<LoopInfo>(function)?.loops() {
                let Some(Found::Current(Bound(claimed))) = m.find_fact(of)? else { continue };
                let Some(excess) = Code::of(m, function)?.excess(of, claimed) else { continue };
                let stated =
                    m.fact::<BoundSource>(of)?.map(|at| format!("{}:{}", at.file, at.line));
                if stated.clone().is_none_or(|place| told.insert(place)) {
                    let place = stated.unwrap_or_else(|| crate::source_file(function));
                    warn(&place, function, claimed, &excess);
                }
                m.set_fact(of, Bound(excess.back_edges))?;
            }
        }
        Ok(())
    })
}

/// clang has no warning for plugins that `-Werror` leaves alone, so this goes past the host.
fn warn(place: &str, function: Function<'_>, claimed: u64, excess: &Excess) {
    if std::env::var("PW_WARNINGS").is_ok_and(|most| most.parse() == Ok(0)) {
        return;
    }
    let (name, count) = (function.name(), excess.back_edges);
    let unless = if excess.is_exact { "" } else { " unless a call ends it" };
    let line = format!(
        "{place}: warning: a loop in function `{name}` takes {count} back edges{unless}, \
         but fact `bound` allows {claimed}; the bound is now {count}\n"
    );
    // One write, so that the lines of a threaded link do not mix. A closed stream is no error.
    _ = std::io::stderr().write_all(line.as_bytes());
}
