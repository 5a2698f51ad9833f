//! Plain metadata on a module and on its symbols.

use super::ModuleEditor;
use crate::{
    Result,
    analysis::changes::Level,
    error::require,
    fact::{PREFIX, holder::attach},
    ffi::*,
    ir::*,
};

impl<'ir> ModuleEditor<'ir> {
    /// Sets or removes the attachment `!kind` of a function or variable. LLVM's own kinds are refused.
    #[track_caller]
    pub fn set_metadata(
        &mut self,
        symbol: impl Into<Symbol<'ir>>,
        kind: &str,
        node: Option<Metadata<'ir>>,
    ) -> Result<()> {
        let symbol = symbol.into();
        require!(symbol.is_object(), "{symbol:?} is neither a function nor a variable");
        check_name(kind)?;
        let number = self.types().metadata_kind(kind);
        // SAFETY: it only compares the number.
        require!(!unsafe { pw_metadata_kind_is_llvms(number) }, "`!{kind}` is LLVM's own");
        require!(node.is_none_or(Metadata::is_node), "an attachment is a node");
        self.scope.note(symbol.as_function(), Level::Facts);
        attach(**symbol, number, node);
        Ok(())
    }

    /// Replaces the nodes of the named metadata `!name`. Of LLVM's own names it takes only
    /// `llvm.ident`, whose strings go to the object's `.comment` section.
    #[track_caller]
    pub fn set_named_metadata(&mut self, name: &str, nodes: &[Metadata<'ir>]) -> Result<()> {
        let is_text = |node: &Metadata<'ir>| {
            let mut operands = node.operands();
            operands.len() == 1 && operands.next().flatten().and_then(Metadata::as_bytes).is_some()
        };
        require!(nodes.iter().all(|node| node.is_tuple()), "named metadata holds only tuples");
        if name == "llvm.ident" {
            require!(nodes.iter().all(is_text), "each node of `!llvm.ident` holds one string");
        } else {
            check_name(name)?;
        }
        self.scope.note(None, Level::Facts);
        let (module, list) = (self.module().raw(), nodes.as_ptr().cast());
        // SAFETY: `Metadata` is transparent, and each is a node of this module's context.
        unsafe { pw_set_named_metadata(module, PwStr::new(name), list, nodes.len()) };
        Ok(())
    }
}

#[track_caller]
fn check_name(name: &str) -> Result<()> {
    require!(!name.is_empty(), "metadata needs a name");
    require!(!name.starts_with(PREFIX), "`!{name}` is a fact; see `set_fact`");
    require!(!name.starts_with("llvm."), "`!{name}` is LLVM's own");
    Ok(())
}
