//! Makes a function of each outermost loop.
//!
//! ```text
//! clang -O2 -fpass-plugin="$(./x build outline)" input.c
//! ```
#![forbid(unsafe_code)]

use passwright::prelude::*;

fn outline(m: &mut ModuleEditor<'_>) -> anyhow::Result<()> {
    for function in m.module().definitions() {
        // A dead block that jumps into a loop would be a second entry. This is refused if the
        // address of one is taken, which does no harm.
        m.function(function, |f| Ok(f.erase_unreachable_blocks().is_ok()))?;
        let loops = m.get_for::<LoopInfo>(function)?;
        let outermost = loops.loops().into_iter().filter(|&each| loops.parent(each).is_none());
        let bodies: Vec<Vec<Block<'_>>> = outermost.map(|each| loops.blocks(each)).collect();
        for blocks in bodies {
            // A loop stays where it is if it needs its function's frame or exception handlers.
            let name = format!("{}.loop", function.name());
            if let Ok(outlined) = m.extract_blocks(&blocks, &name) {
                m.remove_attribute(outlined, AttributePlace::Function, "alwaysinline")?;
                m.add_attribute(outlined, AttributePlace::Function, Attribute::Flag("noinline"))?;
            }
        }
    }
    Ok(())
}

passwright::plugin!("outline", |r| {
    r.module_pass("outline", || |m: &mut ModuleCx<'_>| m.edit(outline)).at(Point::Start);
});
