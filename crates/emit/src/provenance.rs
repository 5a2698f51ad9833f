//! Which source file each function and variable came from, once modules have been linked.

use anyhow::Result;
use passwright::prelude::*;

const KIND: &str = "passwright.file";

/// The source file of the module in which the symbol was defined.
pub fn source_file<'ir>(symbol: impl Into<Symbol<'ir>>) -> String {
    let symbol = symbol.into();
    tagged_source_file(symbol).unwrap_or_else(|| symbol.module().source_file())
}

/// The source file that [`tag_source_files`] has noted on the symbol, if it has.
pub fn tagged_source_file(symbol: Symbol<'_>) -> Option<String> {
    Some(symbol.metadata(KIND)?.operands().next()??.as_str()?.into())
}

/// In a ThinLTO link, the source file under which the module was recorded. It goes by a function that
/// cannot have been imported.
pub(crate) fn own_tag(module: Module<'_>) -> Option<String> {
    let own =
        module.definitions().into_iter().find(|it| it.linkage() != Linkage::AvailableExternally)?;
    tagged_source_file(own.into())
}

/// Notes the module's source file on its functions, and on its variables other than literals.
pub fn tag_source_files(m: &mut ModuleEditor<'_>) -> Result<()> {
    let mut globals = m.module().globals();
    globals.retain(|it| {
        !it.is_declaration() && !matches!(it.linkage(), Linkage::Private | Linkage::Appending)
    });
    tag(m, globals, &m.module().source_file())
}

/// The same for a module that is still to be compiled, where only variables with facts get the note.
/// Any attachment on the others would keep LLVM from merging equal constants.
pub(crate) fn tag_for_linker(m: &mut ModuleEditor<'_>, file: &str) -> Result<()> {
    let carriers = m.all_facts()?.into_iter().filter_map(|fact| fact.carrier.value()?.as_global());
    tag(m, carriers.collect(), file)
}

fn tag<'ir>(m: &mut ModuleEditor<'ir>, globals: Vec<Global<'ir>>, file: &str) -> Result<()> {
    let (module, types) = (m.module(), m.types());
    let node = types.metadata_tuple(&[Some(types.metadata_string(file))]);
    let functions = module.definitions().into_iter().map(Symbol::from);
    for symbol in functions.chain(globals.into_iter().map(Symbol::from)) {
        if symbol.metadata(KIND).is_none() {
            m.set_metadata(symbol, KIND, Some(node))?;
        }
    }
    Ok(())
}
