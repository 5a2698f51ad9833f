//! Removes the strings and lists that annotations came in, and the mark that they left on names.

use std::ptr::null_mut;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::text::Text;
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
        |each: Option<Annotation<'_>>| each.is_some_and(|each| Text::parse(&each.text).is_some());
    let kept: Vec<bool> =
        module.symbol_annotations().into_iter().map(|each| !is_ours(each)).collect();
    let mut erased: FxHashSet<String> = FxHashSet::default();
    let mut described: FxHashSet<Metadata<'_>> = FxHashSet::default();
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
                erased.insert(global.name());
                described.extend(Metadata::attached(global.into(), DBG));
                pw_symbol_erase(global.raw());
            }
        }
        // A constant that is left over would make a symbol look as if its address were taken.
        module.functions().into_iter().for_each(|function| _ = pw_symbol_is_unused(function.raw()));
        module.globals().into_iter().for_each(|global| _ = pw_symbol_is_unused(global.raw()));
    }
    unlist_debug_info(module, &described);
    let is_annotation = |f: &Function<'_>| {
        f.intrinsic().is_some_and(|name| name.ends_with(".annotation") || name == "llvm.assume")
            && f.users().is_empty()
    };
    let unused: Vec<FunctionId> =
        module.functions().into_iter().filter(is_annotation).map(Function::id).collect();
    unused.iter().try_for_each(|id| m.erase_function(id))?;
    renumber(m, &erased)
}

/// Takes the descriptions of erased strings out of each compile unit's list of globals.
fn unlist_debug_info<'ir>(module: Module<'ir>, described: &FxHashSet<Metadata<'ir>>) {
    let types = module.types();
    for unit in module.named_metadata("llvm.dbg.cu").into_iter().filter(|_| !described.is_empty()) {
        for (list, index) in unit.operands().zip(0..) {
            let Some(list) = list.filter(|list| list.is_tuple()) else { continue };
            let mut others: Vec<Option<Metadata<'ir>>> = list.operands().collect();
            others.retain(|each| each.is_none_or(|each| !described.contains(&each)));
            if others.len() < list.operands().len() {
                let list =
                    if others.is_empty() { null_mut() } else { types.global_tuple(&others).raw() };
                // SAFETY: the unit is a distinct node with this operand, and its lists may be null.
                unsafe {
                    let unit = LLVMMetadataAsValue(types.raw(), unit.raw());
                    LLVMReplaceMDNodeOperandWith(unit, index, list);
                }
            }
        }
    }
}

/// Gives local globals the names that they would have had. LLVM numbers all taken names of a module
/// from one counter, and the first of each name needs no number.
fn renumber(m: &mut ModuleCx<'_>, erased: &FxHashSet<String>) -> Result<()> {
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
            let is_first = erased.contains(stem) && m.module().symbol(stem).is_none();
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
