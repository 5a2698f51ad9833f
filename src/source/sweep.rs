//! Removes the strings and lists that annotations came in, and the mark that they left on names.

use anyhow::Result;

use super::stated::Subject;
use crate::{ModuleCx, analysis::changes::Level, ffi::*, ir::*};

/// A name that LLVM has made unique, as its stem and its number.
fn numbered(name: &str) -> Option<(&str, u64)> {
    let (stem, number) = name.rsplit_once('.')?;
    Some((stem, number.parse().ok()?))
}

pub(super) fn sweep(m: &mut ModuleCx<'_>, storage: &[GlobalId]) -> Result<()> {
    m.run.hand_over()?;
    m.run.changes.borrow_mut().note(Level::Code);
    let module = m.module();
    let is_ours =
        |each: Option<Annotation<'_>>| each.is_some_and(|each| Subject::of(&each.text).is_some());
    let kept: Vec<bool> =
        module.symbol_annotations().into_iter().map(|each| !is_ours(each)).collect();
    let mut erased: Vec<String> = Vec::new();
    // SAFETY: no scope is open, and each handle here is dropped before what it names is freed.
    unsafe {
        if let Some(list) = module.global(Module::ANNOTATIONS).filter(|_| kept.contains(&false)) {
            pw_symbol_list_filter(list.raw(), kept.as_ptr());
        }
        // The list of a macro's arguments names its strings, so those may take a second round.
        for id in storage.iter().chain(storage) {
            if let Some(global) =
                id.get(module).filter(|g| g.linkage().is_local() && pw_symbol_is_unused(g.raw()))
            {
                erased.push(global.name());
                pw_global_forget_debug_info(global.raw());
                pw_symbol_erase(global.raw());
            }
        }
        // A constant that is left over would make a function look as if its address were taken.
        module.functions().into_iter().for_each(|function| _ = pw_symbol_is_unused(function.raw()));
    }
    let is_annotation = |f: &Function<'_>| {
        f.intrinsic().is_some_and(|name| name.ends_with(".annotation")) && f.users().is_empty()
    };
    let unused: Vec<FunctionId> =
        module.functions().into_iter().filter(is_annotation).map(Function::id).collect();
    unused.iter().try_for_each(|id| m.erase_function(id))?;
    renumber(m, &erased)
}

/// Gives local globals the names that they would have had. LLVM numbers all taken names of a module
/// from one counter, and the first of each name needs no number.
fn renumber(m: &mut ModuleCx<'_>, erased: &[String]) -> Result<()> {
    m.edit(|m| {
        let local = m.module().globals().into_iter().filter(|global| global.linkage().is_local());
        let named: Vec<(Global<'_>, String)> =
            local.map(|global| (global, global.name())).collect();
        let mut remaining: Vec<(u64, &str, Global<'_>)> = named
            .iter()
            .filter_map(|(global, name)| {
                numbered(name).map(|(stem, number)| (number, stem, *global))
            })
            .collect();
        remaining.sort_by_key(|each| each.0);
        let mut freed: Vec<u64> =
            erased.iter().filter_map(|name| Some(numbered(name)?.1)).collect();
        freed.sort_unstable();
        let mut unnumbered: u64 = 0;
        for (number, stem, global) in remaining {
            let is_first =
                erased.iter().any(|name| name == stem) && m.module().symbol(stem).is_none();
            let skipped = freed.partition_point(|&free| free < number) as u64 + unnumbered;
            let name = if is_first {
                stem.to_owned()
            } else {
                format!("{stem}.{}", number.saturating_sub(skipped))
            };
            unnumbered += u64::from(is_first);
            if m.module().symbol(&name).is_none() {
                m.rename(global, &name)?;
            }
        }
        Ok(())
    })
}
