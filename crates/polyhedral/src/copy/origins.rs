//! Leads from an instruction of the copy back to the user's instruction.

use passwright::{
    anyhow::{Result, ensure},
    prelude::*,
};

use crate::site::Site;

/// The metadata kind that holds a tag. LLVM copies it when it clones or inlines an instruction.
pub const TAG: &str = "polyhedral.origin";
/// The kind that says which array an allocation belongs to.
pub const LABEL: &str = "polyhedral.array";

/// A number that an instruction shares with its clones. Instructions that passes made have none.
pub fn tag(inst: Inst<'_>) -> Option<usize> {
    number(inst, TAG)
}

pub fn set_tag<'ir>(f: &mut FunctionCx<'ir>, inst: Inst<'ir>, tag: usize) -> Result<()> {
    set_number(f, inst, TAG, Some(tag))
}

/// The number that an instruction has as metadata of this kind.
pub fn number(inst: Inst<'_>, kind: &str) -> Option<usize> {
    inst.metadata(kind)?.operands().next()??.as_constant()?.as_uint().map(|it| it as usize)
}

pub fn set_number<'ir>(
    f: &mut FunctionCx<'ir>,
    inst: Inst<'ir>,
    kind: &str,
    number: Option<usize>,
) -> Result<()> {
    let t = f.types();
    let number = number.map(|it| t.metadata_constant(t.i64().const_int(it as u64)));
    Ok(f.set_metadata(inst, kind, number.map(|it| t.metadata_tuple(&[Some(it)])))?)
}

/// Each instruction with its position, except for debug intrinsics, which bitcode may turn into
/// records.
fn code(function: Function<'_>) -> impl Iterator<Item = (Inst<'_>, usize)> {
    function.insts().zip(0..).filter(|(inst, _)| !inst.is_debug_intrinsic())
}

/// The user's instruction and its position, for each tag.
pub struct Origins<'user>(Vec<Option<(Inst<'user>, usize)>>);

impl<'user> Origins<'user> {
    /// Tags each instruction of a fresh copy of `user`.
    pub fn tag_all(user: Module<'user>, copy: &mut ModuleEditor<'_>) -> Result<Self> {
        let origins = Vec::from_iter(user.definitions().into_iter().flat_map(code).map(Some));
        let mut tags = 0..;
        for function in copy.module().definitions() {
            copy.function(function, |f| {
                code(function).zip(&mut tags).try_for_each(|((inst, _), tag)| set_tag(f, inst, tag))
            })?;
        }
        ensure!(tags.start == origins.len(), "its instructions changed on the way through bitcode");
        Ok(Self(origins))
    }

    pub fn site(&self, tag: Option<usize>) -> Option<Site> {
        self.0[tag?].map(|(inst, position)| Site::new(inst, position))
    }
}
