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

/// What the linker does with a module flag when two modules have different values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FlagBehavior {
    /// It fails.
    Error = 1,
    /// It warns, and keeps the first.
    Warning = 2,
    /// It keeps this one.
    Override = 4,
    /// It keeps the larger.
    Max = 7,
    /// It keeps the smaller.
    Min = 8,
}

const FLAGS: &str = "llvm.module.flags";

/// LLVM casts the values of these flags to nodes or strings without checking them.
const FLAGS_THAT_ARE_NO_NUMBERS: [&str; 6] = [
    "CG Profile",
    "Linker Options",
    "Objective-C Image Info Section",
    "darwin.target_variant.triple",
    "riscv-isa",
    "target-abi",
];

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
        self.write_named_metadata(name, nodes);
        Ok(())
    }

    /// Sets a module flag to a number, in place of any number that it had.
    #[track_caller]
    pub fn set_flag(&mut self, key: &str, behavior: FlagBehavior, value: u32) -> Result<()> {
        let (module, types) = (self.module(), self.types());
        let is_number = |old: Metadata<'ir>| old.as_constant().is_some_and(|it| it.ty().is_int());
        require!(
            module.flag(key).is_none_or(is_number) && !FLAGS_THAT_ARE_NO_NUMBERS.contains(&key),
            "the module flag `{key}` is no number"
        );
        let number = |value: u32| Some(types.metadata_constant(types.i32().const_int(value)));
        let (key, mut flags) = (Some(types.metadata_string(key)), module.named_metadata(FLAGS));
        flags.retain(|flag| flag.operands().nth(1) != Some(key));
        flags.push(types.metadata_tuple(&[number(behavior as u32), key, number(value)]));
        self.write_named_metadata(FLAGS, &flags);
        self.scope.note(None, Level::Code);
        self.scope.run.changes.borrow_mut().unverified = true;
        Ok(())
    }

    fn write_named_metadata(&mut self, name: &str, nodes: &[Metadata<'ir>]) {
        self.scope.note(None, Level::Facts);
        self.module().write_named_metadata(name, nodes);
    }
}

#[track_caller]
fn check_name(name: &str) -> Result<()> {
    require!(!name.is_empty(), "metadata needs a name");
    require!(!name.starts_with(PREFIX), "`!{name}` is a fact; see `set_fact`");
    require!(!name.starts_with("llvm."), "`!{name}` is LLVM's own");
    Ok(())
}
