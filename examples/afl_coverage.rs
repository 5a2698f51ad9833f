//! Edge coverage for AFL++: thread-local globals, an ignore list and a statistic.
//!
//! ```text
//! cargo build --example afl_coverage
//! clang -O2 -fpass-plugin=target/debug/examples/libafl_coverage.so -c input.c
//! cc input.o /usr/lib/afl/afl-compiler-rt.o -o input && afl-fuzz -i seeds -o findings ./input
//! ```
//!
//! `AFL_LLVM_DENYLIST` may name a file of lines such as `fun:log_*` and `src:*/vendor/*`.

#![forbid(unsafe_code)]

use std::hash::{DefaultHasher, Hash, Hasher};

use passwright::{IgnoreList, Statistic, prelude::*};

static BLOCKS: Statistic = Statistic::new("afl-coverage", "blocks", "Blocks instrumented");

/// Each block has a 16-bit id. An edge counts at `map[previous >> 1 ^ current]`.
fn cover<'ir>(f: &mut FunctionCx<'ir>, map: Global<'ir>, last: Global<'ir>) -> anyhow::Result<()> {
    let (t, mut hasher) = (f.types(), DefaultHasher::new());
    (f.module().source_file(), f.name()).hash(&mut hasher);
    // A block that is only a `catchswitch` has no room for code.
    for start in f.blocks().into_iter().filter_map(Block::first_ordinary) {
        hasher.write_u8(0);
        let id = hasher.finish() as u16;
        let mut b = f.before(start);
        let (previous, base) = (b.load(t.i16(), last)?, b.load(t.ptr(), map)?);
        let edge = b.xor(previous, t.i16().const_int(id))?;
        let index = b.cast(Opcode::ZExt, edge, t.i64())?;
        let counter = b.gep(t.i8(), base, &[*index])?;
        let old = b.load(t.i8(), counter)?;
        // A counter that wrapped to zero would hide its edge.
        let new = b.intrinsic("llvm.uadd.sat", t.i8(), &[*old, *t.i8().const_int(1)])?;
        let stores = [b.store(new, counter)?, b.store(t.i16().const_int(id >> 1), last)?];
        for access in [previous, base, old].into_iter().chain(stores) {
            f.set_nosanitize(access)?;
        }
        BLOCKS.add(1);
    }
    Ok(())
}

fn afl_coverage(m: &mut ModuleCx<'_>) -> anyhow::Result<()> {
    let ignored = std::env::var_os("AFL_LLVM_DENYLIST").map(IgnoreList::read).transpose()?;
    m.edit(|m| {
        let map = m.declare_global("__afl_area_ptr", m.types().ptr())?;
        let last = m.declare_global("__afl_prev_loc", m.types().i16())?;
        m.set_thread_local(last, ThreadLocalMode::GeneralDynamic)?;
        for function in m.module().definitions() {
            let is_ignored = ignored.as_ref().is_some_and(|list| list.covers("afl", function));
            if !is_ignored && !function.has_attribute("naked") {
                // The function now writes memory, whatever the optimizer has found out before.
                m.remove_attribute(function, AttributePlace::Function, "memory")?;
                m.function(function, |f| cover(f, map, last))?;
            }
        }
        Ok(())
    })
}

passwright::plugin!("afl-coverage", |r| {
    r.module_pass("afl-coverage", || afl_coverage).at(Point::OptimizerLast);
});
