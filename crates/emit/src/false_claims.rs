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
                let code = Code::of(m, function)?;
                let (count, finding) = match code.excess(of, claimed) {
                    Some(Excess { back_edges, is_exact }) => {
                        let unless = if is_exact { "" } else { " unless a call ends it" };
                        (Some(back_edges), format!("takes {back_edges} back edges{unless}"))
                    }
                    None if code.is_endless(of) => (None, "never ends".into()),
                    None => continue,
                };
                let stated =
                    m.fact::<BoundSource>(of)?.map(|at| format!("{}:{}", at.file, at.line));
                if stated.clone().is_none_or(|place| told.insert(place)) {
                    let place = stated.unwrap_or_else(|| crate::source_file(function));
                    let now = count.map_or("removed".into(), |count| format!("now {count}"));
                    warn(format!(
                        "{place}: warning: a loop in function `{}` {finding}, \
                         but fact `bound` allows {claimed}; the bound is {now}\n",
                        function.name()
                    ));
                }
                match count {
                    Some(count) => m.set_fact(of, Bound(count))?,
                    None => m.remove_fact::<Bound>(of)?,
                }
            }
        }
        Ok(())
    })
}

/// clang has no warning for plugins that `-Werror` leaves alone, so this goes past the host.
fn warn(line: String) {
    if !std::env::var("PW_WARNINGS").is_ok_and(|most| most.parse() == Ok(0)) {
        // One write, so that the lines of a threaded link do not mix. A closed stream is no error.
        _ = std::io::stderr().write_all(line.as_bytes());
    }
}
