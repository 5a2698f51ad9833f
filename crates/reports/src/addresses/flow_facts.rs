//! The bounds, for tools that work out worst-case execution times.
//!
//! Both formats get the number of times that the header runs, which is one more than the back edges.

use std::io::Write;

use anyhow::{Result, ensure};
use html_escape::encode_double_quoted_attribute as attribute;
use passwright_binary::PlacedFunction;

use crate::placing::Placed;

/// Each function with loops, once for its address.
fn functions(placed: &Placed) -> Result<Vec<&PlacedFunction>> {
    let mut functions =
        Vec::from_iter(placed.addresses.functions.iter().filter(|it| !it.bounds.is_empty()));
    ensure!(
        functions.iter().all(|it| it.section.is_none()),
        "flow facts need the addresses of a linked program"
    );
    functions.dedup_by_key(|function| function.address);
    Ok(functions)
}

fn loops(function: &PlacedFunction) -> impl Iterator<Item = (u64, Option<u128>)> {
    function.map().loops.iter().zip(&function.bounds).map(|(each, bound)| {
        (
            function.range(each.header..each.header).start,
            bound.as_ref().ok().map(|&most| u128::from(most) + 1),
        )
    })
}

pub(super) fn ais(placed: &Placed, out: &mut dyn Write) -> Result<()> {
    for function in functions(placed)? {
        writeln!(out, "# {}", function.map().name.escape_debug())?;
        for (header, runs) in loops(function) {
            match runs {
                // With `end`, aiT takes the number for the runs of the loop's first block.
                Some(runs) => writeln!(out, "loop {header:#x} max {runs} end;")?,
                None => writeln!(out, "# The loop at {header:#x} has no bound.")?,
            }
        }
    }
    Ok(())
}

pub(super) fn ffx(placed: &Placed, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<flowfacts>")?;
    for function in functions(placed)? {
        writeln!(
            out,
            "  <function name=\"{}\" address=\"{:#x}\">",
            attribute(&function.map().name),
            function.address
        )?;
        for (header, runs) in loops(function) {
            let count = runs.map_or("NOCOMP".into(), |runs| runs.to_string());
            writeln!(out, "    <loop address=\"{header:#x}\" maxcount=\"{count}\"/>")?;
        }
        writeln!(out, "  </function>")?;
    }
    Ok(writeln!(out, "</flowfacts>")?)
}
