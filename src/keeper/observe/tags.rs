//! Rule `invoke`: a call that is inlined into a `try` block is rebuilt as an invoke, with its
//! attributes but without its metadata. So around the inliner, an attribute stands for the labels.

use rustc_hash::FxHashMap;

use crate::{
    fact::holder::attach,
    ffi::*,
    ir::*,
    keeper::labels::{Attachments, Labels},
};

const TAG: &str = "passwright-tag";

#[derive(Default)]
pub(in crate::keeper) struct Tags {
    labels: Vec<Attachments>,
    numbers: FxHashMap<Attachments, usize>,
}

fn edit(call: Call<'static>, action: PwAttributeAction, value: &str) {
    let place = AttributePlace::Function.index();
    // SAFETY: the call is alive, and a string attribute may have any name.
    unsafe { pw_attribute_edit(call.raw(), place, action, PwStr::new(TAG), 0, PwStr::new(value)) };
}

impl Tags {
    pub fn add(&mut self, function: Function<'static>, labels: &Labels) {
        if function.has_attribute("nounwind") {
            return;
        }
        for call in
            function.insts().filter(|inst| inst.opcode() == Opcode::Call).filter_map(Inst::as_call)
        {
            let own = labels.on(call.into());
            if !own.is_empty() && call.intrinsic().is_none() {
                let number = *self.numbers.entry(own).or_insert_with_key(|own| {
                    self.labels.push(own.clone());
                    self.labels.len() - 1
                });
                edit(call, PW_ATTRIBUTE_ADD_STRING, &number.to_string());
            }
        }
    }

    /// Takes the tags off, and puts their labels on the invokes that have lost them.
    pub fn remove(&self, function: Function<'static>) {
        if self.labels.is_empty() {
            return;
        }
        for call in function.insts().filter_map(Inst::as_call) {
            let Some(number) = call.attribute(AttributePlace::Function, TAG) else { continue };
            edit(call, PW_ATTRIBUTE_REMOVE, "");
            let labels = number.parse().ok().and_then(|number: usize| self.labels.get(number));
            for &(kind, node) in labels.into_iter().flatten() {
                if Metadata::attached(call.into(), kind).is_none() {
                    attach(call.into(), kind, Some(node));
                }
            }
        }
    }
}
