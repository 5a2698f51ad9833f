//! The globals and allocations that a program's pointers can lead to.

use passwright::{analysis::DataLayout, ir::*};

use super::{
    counts::Storage,
    layout::Layout,
    pointers::{Root, allocates, is_held_by_constant},
};
use crate::copy::{InspectType, InspectValue};

#[derive(Clone)]
pub struct Object {
    pub root: Root,
    pub name: String,
    pub storage: Storage,
    /// Scalars and string literals are followed, but neither counted nor listed.
    pub is_array: bool,
    pub is_held_by_constant: bool,
    pub layout: Option<Layout>,
    pub extent: Option<u64>,
}

impl Object {
    pub fn untyped(root: Root, name: String, storage: Storage) -> Self {
        let (layout, extent) = (None, None);
        Self { root, name, storage, is_array: true, is_held_by_constant: false, layout, extent }
    }

    fn with_type<'ir>(self, data: DataLayout<'ir>, ty: Type<'ir>) -> Self {
        Self {
            is_array: ty.contains_array(),
            layout: ty.as_array().and_then(|(row, _)| Layout::of_rows(data, row)),
            extent: ty.as_array().map(|(_, length)| length).filter(|&length| length > 0),
            ..self
        }
    }

    /// The globals of the module, and then the allocations of `functions`.
    pub fn all<'ir>(module: Module<'ir>, functions: &[Function<'ir>]) -> Vec<Self> {
        let data = DataLayout::of(module);
        let global = |global: Global<'ir>| {
            let mut object = Self::untyped(Root::of(global.into()), global.name(), Storage::Global)
                .with_type(data, global.value_type());
            let is_literal = global.is_constant() && global.linkage() == Linkage::Private;
            object.is_array &= !is_literal && !object.name.starts_with("llvm.");
            object.is_held_by_constant = is_held_by_constant(global.into());
            object
        };
        let allocation = |inst: Inst<'ir>| {
            let name = format!("{}.{}", inst.function().name(), inst.name());
            let object = |storage| Self::untyped(Root::of(*inst), name, storage);
            match inst.as_alloca() {
                Some(alloca) if alloca.count().as_i64() == Some(1) => {
                    object(Storage::Local).with_type(data, alloca.allocated_type())
                }
                Some(_) => object(Storage::Local),
                None => object(Storage::Heap),
            }
        };
        let insts = functions.iter().flat_map(|function| function.insts());
        let allocations = insts.filter(|&inst| allocates(inst)).map(allocation);
        module.globals().into_iter().map(global).chain(allocations).collect()
    }
}
