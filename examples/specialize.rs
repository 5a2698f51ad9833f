//! Sends each call with constant arguments to a copy of its callee that lacks those parameters.
//!
//! ```text
//! clang -O2 -fpass-plugin="$(./x build specialize)" input.c
//! ```
#![forbid(unsafe_code)]

use std::collections::HashMap;

use passwright::prelude::*;

/// The callee, unless the linker may choose one that does something else.
fn known_callee(call: Call<'_>) -> Option<Function<'_>> {
    call.called_function().filter(|callee| {
        !callee.is_declaration()
            && !matches!(callee.linkage(), Linkage::Weak | Linkage::LinkOnce)
            && callee.value_type() == call.signature()
            && !call.is_must_tail_call()
    })
}

fn specialize(m: &mut ModuleEditor<'_>) -> anyhow::Result<()> {
    let insts = m.module().definitions().into_iter().flat_map(Function::insts);
    let calls: Vec<Call<'_>> = insts.filter_map(Inst::as_call).collect();
    let mut copies: HashMap<(Function<'_>, SignatureChange<'_>), Option<Function<'_>>> =
        HashMap::new();
    let mut redirections: Vec<(Call<'_>, Function<'_>, SignatureChange<'_>)> = Vec::new();
    for call in calls {
        let Some(callee) = known_callee(call) else { continue };
        let mut change = SignatureChange::new();
        for (argument, index) in
            call.arguments().into_iter().zip(0..callee.arguments().len() as u32)
        {
            // A `byval` argument is the address of what the callee gets a copy of.
            let is_copied = callee.attribute(AttributePlace::Parameter(index), "byval").is_some();
            if let Some(constant) = argument.as_constant().filter(|_| !is_copied) {
                change = change.without(index, constant);
            }
        }
        if change.is_empty() {
            continue;
        }
        // Some functions cannot be cloned, such as those with computed gotos.
        let copy = copies.entry((callee, change.clone())).or_insert_with(|| {
            let name = format!("{}.specialized", callee.name());
            let clone = m.clone_with_signature(callee, &name, Linkage::Internal, &change);
            clone.ok().map(|clone| clone.function())
        });
        redirections.extend(copy.map(|copy| (call, copy, change)));
    }
    // A function that was edited would be verified again before it is cloned, so the edits come last.
    for (call, copy, change) in redirections {
        m.function(call.function(), |f| Ok(f.redirect_call(call, copy, &change)?))?;
    }
    Ok(())
}

passwright::plugin!("specialize", |r| {
    r.module_pass("specialize", || |m: &mut ModuleCx<'_>| m.edit(specialize)).at(Point::Start);
});
