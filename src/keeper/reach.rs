//! Finds the functions that a pass over a module or an SCC may change.

use rustc_hash::FxHashSet;

use super::{profile::*, unit::Unit};
use crate::ir::*;

pub(super) fn reached(pass: &Pass, unit: Unit, module: Module<'static>) -> Vec<Function<'static>> {
    let users: Vec<Inst<'static>> = match pass.reach() {
        Some(Reach::Symbols) => return Vec::new(),
        Some(Reach::AlwaysInlined) => {
            module.definitions().into_iter().flat_map(calls_to_inline_always).collect()
        }
        Some(Reach::Tables) => {
            let tables = module.globals().into_iter().filter(|global| {
                global.linkage().is_local()
                    && matches!(global.value_type().kind(), TypeKind::Array { element, .. } if element.is_pointer())
            });
            tables.flat_map(|table| table.uses()).map(|slot| slot.inst).collect()
        }
        _ if unit.is_module() => return unit.functions(),
        _ => return with_callers(pass, unit.functions()),
    };
    let users: FxHashSet<Function<'static>> = users.into_iter().map(Inst::function).collect();
    module.definitions().into_iter().filter(|f| users.contains(f)).collect()
}

/// A pass that changes the parameters of a local function rebuilds its calls, and one that elides a
/// coroutine's frame inlines it into its callers.
fn with_callers(pass: &Pass, mut functions: Vec<Function<'static>>) -> Vec<Function<'static>> {
    let has_pointer = |f: Function<'static>| f.arguments().iter().any(|it| it.ty().is_pointer());
    let elides =
        pass.reach() == Some(Reach::CodeWith(Feature::Coroutines)) && pass.profile.hints(INLINES);
    let may_change = |f: &&Function<'static>| {
        let may_rebuild =
            pass.is_unknown() || (pass.profile.hints(PROMOTES_ARGUMENTS) && has_pointer(**f));
        elides || (may_rebuild && f.linkage().is_local())
    };
    let calls = functions.iter().filter(may_change).flat_map(|f| f.uses());
    let callers: Vec<Function<'static>> = calls.map(|slot| slot.inst.function()).collect();
    let mut seen: FxHashSet<Function<'static>> = functions.iter().copied().collect();
    functions.extend(callers.into_iter().filter(|&caller| seen.insert(caller)));
    functions
}

fn calls_to_inline_always(callee: Function<'static>) -> impl Iterator<Item = Inst<'static>> {
    let always = callee.has_attribute("alwaysinline");
    let calls = callee.uses().into_iter().filter_map(|slot| slot.inst.as_call());
    calls
        .filter(move |call| {
            always || call.attribute(AttributePlace::Function, "alwaysinline").is_some()
        })
        .map(Inst::from)
}

/// What the module has, of the features without which some passes do nothing.
pub(super) fn features(module: Module<'_>) -> Vec<Feature> {
    let flags = module.named_metadata("llvm.module.flags");
    let mut flags = flags.iter().filter_map(|flag| flag.operands().nth(1)??.as_str());
    let functions = module.functions();
    let declares = |family: &str| {
        functions.iter().filter_map(|f| f.intrinsic()).any(|name| name.starts_with(family))
    };
    let has_tokens = declares("llvm.alloc.token.")
        || functions.iter().any(|f| f.has_attribute("sanitize_alloc_token"));
    let all = [
        (Feature::Coroutines, declares("llvm.coro.")),
        (Feature::OpenMp, flags.any(|name| name == "openmp")),
        (Feature::AllocTokens, has_tokens),
    ];
    all.into_iter().filter_map(|(feature, is_there)| is_there.then_some(feature)).collect()
}
