//! The functions and tables of `runtime/count.c`, as the instrumented module sees them.

use passwright::{
    Builder, Linking,
    anyhow::{Context, Result, ensure},
    prelude::*,
};
use rustc_hash::FxHashMap;

use super::apart;
use crate::{
    catalog::{self, Catalog, Layout},
    copy::{Id, InspectValue},
    csv::cell,
};

const CODE: &str = include_str!("../../runtime/count.ll");
const PREFIX: &str = "__pw_count_";
/// The sizes of a `Cache` and of an `Object`, in words.
const CACHE_WORDS: u64 = 7;
const OBJECT_WORDS: usize = 7;

pub fn is_in(module: Module<'_>) -> bool {
    module.global(format!("{PREFIX}state")).is_some()
}

/// The runtime must reach the C library's functions, and not the program's symbols of those names.
pub fn check_names(module: Module<'_>) -> Result<()> {
    let declared = CODE.lines().filter(|line| line.starts_with("declare "));
    for name in declared.filter_map(|line| line.split(['@', '(']).nth(1)) {
        let is_own = |it: Symbol<'_>| {
            !it.linkage().is_local()
                && !it.is_declaration()
                && it.linkage() != Linkage::AvailableExternally
        };
        ensure!(
            !module.symbol(name).is_some_and(is_own),
            "counting needs the C library's `{name}`, and the program defines its own; make that `static`"
        );
    }
    Ok(())
}

pub struct Runtime<'ir> {
    /// The `Object` of each label that is counted.
    objects: FxHashMap<usize, Global<'ir>>,
    globals: FxHashMap<Id, usize>,
    layouts: FxHashMap<Layout, Global<'ir>>,
}

/// The caches of one function, of which each thread has a set.
pub struct Caches<'ir> {
    all: Global<'ir>,
    taken: u64,
}

impl<'ir> Caches<'ir> {
    /// The address of `count` caches that nothing else uses.
    pub fn take(&mut self, b: &mut Builder<'_, 'ir>, count: u64) -> Result<Value<'ir>> {
        let t = b.types();
        let all = b.intrinsic("llvm.threadlocal.address", t.ptr(), &[self.all.into()])?;
        let first = t.i64().const_int(self.taken * CACHE_WORDS);
        self.taken += count;
        Ok(*b.gep(t.i64(), all, &[*first])?)
    }
}

impl<'ir> Runtime<'ir> {
    pub fn new(m: &mut ModuleEditor<'ir>, catalog: &Catalog) -> Result<Self> {
        let (objects, layouts) = Default::default();
        let mut runtime = Self { objects, layouts, globals: catalog.globals.clone() };
        let (t, file) = (m.types(), m.module().source_file());
        for (label, object) in
            catalog.objects.iter().enumerate().filter(|it| !it.1.parts.is_empty())
        {
            runtime.add_layouts(m, object.parts.iter().filter_map(|part| part.layout.as_ref()))?;
            let mut parts: Vec<Constant<'ir>> = Vec::new();
            for part in &object.parts {
                let bytes = part.member.clone().unwrap_or(0..i64::MAX);
                parts.push(t.const_struct(&[
                    m.add_string(cell(&part.name))?.into(),
                    m.add_string(cell(&apart::name(&file, object, part)))?.into(),
                    t.i64().const_int(bytes.start),
                    t.i64().const_int(bytes.end),
                    runtime.layout(t, part.layout.as_ref()),
                ]));
            }
            let table = m.add_constant("pw.count.parts", parts[0].ty().const_array(&parts))?;
            let mut words = vec![table.into(), t.i64().const_int(parts.len() as u64)];
            words.resize(OBJECT_WORDS, t.i64().zero());
            let own = m.add_global("pw.count.object", t.const_struct(&words))?;
            if let Some((name, prevails)) = &object.shared {
                // The linker then makes one of the objects that several modules have for one array.
                m.rename(own, &format!("pw.count.of.{}", name.trim_start_matches('\u{1}')))?;
                m.set_linkage(own, if *prevails { Linkage::External } else { Linkage::Weak });
                m.set_dso_local(own, false)?;
            }
            runtime.objects.insert(label, own);
        }
        Ok(runtime)
    }

    pub fn add_layouts<'l>(
        &mut self,
        m: &mut ModuleEditor<'ir>,
        layouts: impl Iterator<Item = &'l Layout>,
    ) -> Result<()> {
        for layout in layouts {
            if !self.layouts.contains_key(layout) {
                let sizes = [layout.element_bytes, layout.row_bytes(), layout.inner.len() as u64];
                let word = m.types().i64();
                let words =
                    Vec::from_iter(sizes.iter().chain(&layout.inner).map(|&it| word.const_int(it)));
                let table = m.add_constant("pw.count.layout", word.const_array(&words))?;
                m.set_alignment(table, 8)?;
                self.layouts.insert(layout.clone(), table);
            }
        }
        Ok(())
    }

    pub fn layout(&self, t: Types<'ir>, layout: Option<&Layout>) -> Constant<'ir> {
        layout.map_or(t.ptr().zero(), |layout| self.layouts[layout].into())
    }

    pub fn caches(&self, m: &mut ModuleEditor<'ir>, count: u64) -> Result<Caches<'ir>> {
        let all =
            m.add_global("pw.count.caches", m.types().i64().array(count * CACHE_WORDS).zero())?;
        m.set_thread_local(all, ThreadLocalMode::GeneralDynamic)?;
        Ok(Caches { all, taken: 0 })
    }

    /// The `Object` of a global or an allocation, if it is counted.
    pub fn object(&self, value: Value<'ir>) -> Option<Value<'ir>> {
        let label = match value.as_inst() {
            Some(inst) => catalog::label(inst)?,
            None => *self.globals.get(&value.into())?,
        };
        self.objects.get(&label).map(|&it| it.into())
    }

    /// Whether a pointer with this base is known to lead to nothing that is counted.
    pub fn ignores(&self, base: Value<'ir>) -> bool {
        let is_own = base.as_global().is_some_and(|it| !it.is_declaration() || it.is_constant());
        let is_fresh =
            base.as_inst().is_some_and(|it| catalog::allocates(it) || catalog::label(it).is_some());
        let is_nothing = base.as_constant().is_some_and(|it| it.is_zero() || it.is_undefined());
        (is_own || is_fresh || is_nothing) && self.object(base).is_none()
    }
}

/// Declares the runtime's function `name`, for these arguments.
pub fn function<'ir>(
    f: &mut FunctionCx<'ir>,
    name: &str,
    result: Type<'ir>,
    arguments: &[Value<'ir>],
) -> Result<Function<'ir>> {
    let parameters = Vec::from_iter(arguments.iter().map(|it| it.ty()));
    Ok(f.declare_function(&format!("{PREFIX}{name}"), result.function(&parameters))?)
}

/// Calls the runtime's function `name` before `next`.
pub fn call<'ir>(
    f: &mut FunctionCx<'ir>,
    next: Inst<'ir>,
    name: &str,
    arguments: &[Value<'ir>],
) -> Result<()> {
    let callee = function(f, name, f.types().void(), arguments)?;
    f.before(next).call(callee, arguments)?;
    Ok(())
}

pub fn is_thread_address(value: Value<'_>) -> bool {
    value.call().is_some_and(|call| call.intrinsic() == Some("llvm.threadlocal.address"))
}

/// Adds the runtime, and has `start` run before all of the program's code.
pub fn link(m: &mut ModuleCx<'_>, start: &FunctionId) -> Result<()> {
    m.link(CODE, Linking::All)?;
    let finish = m.edit(|m| {
        for function in m.module().definitions() {
            if function.name().starts_with(PREFIX) {
                m.set_linkage(function, Linkage::Internal);
            }
        }
        let finish = m.module().function(format!("{PREFIX}finish"));
        Ok(finish.context("the runtime is incomplete")?.id())
    })?;
    m.add_constructor(start, 0)?;
    Ok(m.add_destructor(&finish, 0)?)
}
