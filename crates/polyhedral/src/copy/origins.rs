//! Leads from an instruction of the copy back to the user's instruction.

use passwright::{
    anyhow::{Result, ensure},
    prelude::*,
};

use crate::site::Site;

/// The metadata kind that holds a tag. LLVM copies it when it clones or inlines an instruction.
const TAG: &str = "polyhedral.origin";

/// A number that an instruction shares with its clones. Instructions that passes made have none.
pub fn tag(inst: Inst<'_>) -> Option<usize> {
    inst.metadata(TAG)?.operands().next()??.as_constant()?.as_uint().map(|tag| tag as usize)
}

pub fn set_tag<'ir>(f: &mut FunctionCx<'ir>, inst: Inst<'ir>, tag: usize) -> Result<()> {
    let number = f.types().metadata_constant(f.types().i64().const_int(tag as u64));
    Ok(f.set_metadata(inst, TAG, Some(f.types().metadata_tuple(&[Some(number)])))?)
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

    /// Gives `inst` a tag of its own with the same origin, which tells it apart from its clones.
    pub fn retag<'ir>(&mut self, f: &mut FunctionCx<'ir>, inst: Inst<'ir>) -> Result<()> {
        self.0.push(tag(inst).and_then(|tag| self.0[tag]));
        set_tag(f, inst, self.0.len() - 1)
    }

    pub fn site(&self, tag: Option<usize>) -> Option<Site> {
        self.0[tag?].map(|(inst, position)| Site::new(inst, position))
    }
}
