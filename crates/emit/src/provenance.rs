//! Which source file each function and variable came from, once modules have been linked.

use anyhow::Result;
use passwright::{fact::Carrier, prelude::*};

const KIND: &str = "passwright.file";

/// The source file of the module in which the symbol was defined.
pub fn source_file<'ir>(symbol: impl Into<Symbol<'ir>>) -> String {
    let symbol = symbol.into();
    let tagged = symbol.metadata(KIND).and_then(|node| node.operands().next()??.as_str());
    tagged.map_or_else(|| symbol.module().source_file(), String::from)
}

/// Notes the module's source file on its functions, and on its variables that have facts. Any
/// attachment on the other variables would keep LLVM from merging equal constants.
pub fn tag_source_files(m: &mut ModuleEditor<'_>) -> Result<()> {
    let (module, types) = (m.module(), m.types());
    let node = types.metadata_tuple(&[Some(types.metadata_string(module.source_file()))]);
    let globals = m.all_facts()?.into_iter().filter_map(|fact| match fact.carrier {
        Carrier::Global(global) => Some(Symbol::from(global)),
        _ => None,
    });
    for symbol in module.definitions().into_iter().map(Symbol::from).chain(globals) {
        if symbol.metadata(KIND).is_none() {
            m.set_metadata(symbol, KIND, Some(node))?;
        }
    }
    Ok(())
}
