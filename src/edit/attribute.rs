//! Attributes of functions and calls.

use super::reach::Reach;
use crate::{
    Result,
    analysis::{AnalysisSet, PreservedAnalyses, changes::Level, scope::Scope},
    error::require,
    ffi::*,
    ir::*,
};

/// An attribute to add.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attribute<'a> {
    /// One of LLVM's that has no value, such as `nounwind`. `nocapture` also works where LLVM
    /// spells it `captures(none)`.
    Flag(&'a str),
    /// `align`, `alignstack`, `dereferenceable` or `dereferenceable_or_null`, in bytes.
    Bytes(&'a str, u64),
    /// `memory(…)`, for all memory alike.
    Memory(MemoryAccessKind),
    /// `"key"="value"`
    Text(&'a str, &'a str),
}

/// What a function may do to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are named as in the IR")]
pub enum MemoryAccessKind {
    None,
    Read,
    Write,
    ReadWrite,
}

/// A function or a call.
#[derive(Clone, Copy, Debug)]
pub struct Attributed<'ir>(Value<'ir>);

impl<'ir> From<Function<'ir>> for Attributed<'ir> {
    fn from(function: Function<'ir>) -> Self {
        Self(function.into())
    }
}

impl<'ir> From<Call<'ir>> for Attributed<'ir> {
    fn from(call: Call<'ir>) -> Self {
        Self(call.into())
    }
}

/// The shim's action, name, number and text.
type Request<'a> = (PwAttributeAction, &'a str, u64, &'a str);

impl<'a> From<Attribute<'a>> for Request<'a> {
    fn from(attribute: Attribute<'a>) -> Self {
        match attribute {
            Attribute::Flag(name) => (PW_ATTRIBUTE_ADD, name, 0, ""),
            Attribute::Bytes(name, bytes) => (PW_ATTRIBUTE_ADD_INT, name, bytes, ""),
            Attribute::Memory(kind) => (PW_ATTRIBUTE_ADD_INT, "memory", kind as u64, ""),
            Attribute::Text(key, value) => (PW_ATTRIBUTE_ADD_STRING, key, 0, value),
        }
    }
}

#[track_caller]
pub(super) fn edit<'ir>(
    scope: &Scope<'ir>,
    reach: Reach<'ir>,
    holder: Attributed<'ir>,
    place: AttributePlace,
    (action, name, number, text): Request<'_>,
) -> Result<()> {
    let (raw, index) = (holder.0.raw(), place.index());
    require!(
        (action, name) != (PW_ATTRIBUTE_ADD, "returned") || may_be_returned(holder.0, place),
        "`returned` does not suit {place:?} here"
    );
    // SAFETY: `change` checks the holder and the place, and the shim checks the attribute's form.
    change(scope, reach, holder, place, name, || unsafe {
        pw_attribute_edit(raw, index, action, PwStr::new(name), number, PwStr::new(text))
    })
}

/// The type of a parameter of a live function or call, or else that of its result.
fn type_at<'ir>(holder: Value<'ir>, place: AttributePlace) -> Option<Type<'ir>> {
    match (place, holder.as_function(), holder.as_inst().and_then(Inst::as_call)) {
        (AttributePlace::Parameter(index), Some(function), _) => {
            function.arguments().get(index as usize).map(|argument| argument.ty())
        }
        (AttributePlace::Parameter(index), _, Some(call)) => {
            call.arguments().get(index as usize).map(|argument| argument.ty())
        }
        (_, Some(function), _) => Some(function.return_type()),
        _ => Some(holder.ty()),
    }
}

/// The analyses of a caller take such an argument for the result, though the callee is unverified.
fn may_be_returned(holder: Value<'_>, place: AttributePlace) -> bool {
    !holder.is_erased() && type_at(holder, place) == type_at(holder, AttributePlace::Return)
}

/// Whether the two parameters whose numbers `allocsize` packs are integers. Analyses read them unchecked.
fn has_sizes(holder: Value<'_>, packed: u64) -> bool {
    let signature = match holder.as_function() {
        Some(function) => Some(function.value_type()),
        None => holder.as_inst().and_then(Inst::as_call).map(Call::signature),
    };
    let parameters = signature.and_then(Type::parameters).unwrap_or_default().0;
    let is_size = |index: u32| parameters.get(index as usize).is_some_and(|ty| ty.is_int());
    is_size((packed >> 32) as u32) && (packed as u32 == u32::MAX || is_size(packed as u32))
}

/// Whether the attribute can describe this part of a live function or call.
fn fits<'ir>(holder: Value<'ir>, place: AttributePlace, attribute: AttributeValue<'ir>) -> bool {
    let ty = type_at(holder, place);
    // These say how an argument is passed, and so exclude each other.
    const PASSING: [&str; 6] = ["byval", "byref", "sret", "inalloca", "preallocated", "nest"];
    let name = attribute.name();
    let conflicts = |own: &AttributeValue<'ir>| {
        own.name() != name && PASSING.contains(&&*own.name()) && PASSING.contains(&&*name)
    };
    // SAFETY: LLVM answers for any attribute and type.
    ty.is_some_and(|ty| unsafe { pw_attribute_fits(attribute.raw(), place.index(), ty.raw()) })
        && !["immarg", "elementtype"].contains(&&*name)
        && (name != "returned" || may_be_returned(holder, place))
        && (name != "allocsize" || attribute.as_int().is_some_and(|it| has_sizes(holder, it)))
        && !AttributeValue::all(holder, place).iter().any(conflicts)
}

#[track_caller]
pub(super) fn set<'ir>(
    scope: &Scope<'ir>,
    reach: Reach<'ir>,
    holder: Attributed<'ir>,
    place: AttributePlace,
    attribute: AttributeValue<'ir>,
) -> Result<()> {
    let Attributed(value) = holder;
    require!(!value.is_erased(), "this call was erased");
    require!(fits(value, place, attribute), "`{attribute}` does not suit {place:?} here");
    let add =
        if value.as_inst().is_some() { LLVMAddCallSiteAttribute } else { LLVMAddAttributeAtIndex };
    change(scope, reach, holder, place, &attribute.name(), || {
        // SAFETY: the holder has this place, and the attribute is of its context.
        unsafe { add(value.raw(), place.index(), attribute.raw()) };
        true
    })
}

#[track_caller]
pub(super) fn copy<'ir>(
    scope: &Scope<'ir>,
    reach: Reach<'ir>,
    (Attributed(from), from_place): (Attributed<'ir>, AttributePlace),
    (to, place): (Attributed<'ir>, AttributePlace),
) -> Result<()> {
    require!(!to.0.is_erased(), "this call was erased");
    for attribute in AttributeValue::all(from, from_place) {
        if fits(to.0, place, attribute) {
            set(scope, reach, to, place, attribute)?;
        }
    }
    Ok(())
}

/// Checks the holder and the place, lets `apply` change the attribute `name`, and logs that.
#[track_caller]
fn change<'ir>(
    scope: &Scope<'ir>,
    reach: Reach<'ir>,
    Attributed(holder): Attributed<'ir>,
    place: AttributePlace,
    name: &str,
    apply: impl FnOnce() -> bool,
) -> Result<()> {
    require!(!holder.is_erased(), "this call was erased");
    let call = holder.as_inst().and_then(Inst::as_call);
    let function = holder.as_function().or(holder.parent_function()).expect("a live call has one");
    require!(
        call.is_some() || function.intrinsic().is_none(),
        "an intrinsic's attributes are fixed"
    );
    if !function.is_declaration() {
        reach.check(function)?;
    }
    if let AttributePlace::Parameter(index) = place {
        require!(type_at(holder, place).is_some(), "there is no parameter {index}");
    }
    let effects = || (name == "memory").then(|| function.attribute(place, name));
    let effects_before = effects();
    scope.before_edit(function, Level::Code);
    // SAFETY: it is a live function or call.
    let list = || unsafe { pw_attribute_list(holder.raw()) };
    let before = list();
    require!(apply(), "LLVM has no attribute `{name}` of this form");
    if list() == before {
        return Ok(());
    }

    // Analyses trust that an attribute of a parameter or result suits its type.
    match place == AttributePlace::Function || function.is_declaration() {
        true => scope.note_local(reach.logged(Some(function)), Level::Code),
        false => scope.note(reach.logged(Some(function)), Level::Code),
    }
    if function.is_declaration() {
        // A function pass logs only its own function, so nothing else would check this one.
        scope.run.verify_now(function)?;
    }
    if let Some(call) = call {
        // SAFETY: the call is live.
        unsafe { pw_inst_changed(&scope.kept(function), call.raw()) };
        scope.changes(function).stale_clobbers = true;
    } else if matches!(reach, Reach::All) {
        // What a callee may do decides what its callers' analyses say.
        for caller in function.uses().into_iter().map(|slot| slot.inst.function()) {
            scope.note_user(caller);
            // These are the attributes of a callee that the verifier holds against its calls.
            if place != AttributePlace::Function || name == "speculatable" {
                scope.note(Some(caller), Level::Code);
            }
        }
    } else if effects() != effects_before {
        tell_callers(scope, reach, function);
    }
    Ok(())
}

/// Updates or invalidates MemorySSA in each caller, since its calls of `callee` may now need other
/// accesses. This is for a context that logs one function at most.
fn tell_callers<'ir>(scope: &Scope<'ir>, reach: Reach<'ir>, callee: Function<'ir>) {
    let preserved = PreservedAnalyses::none().preserve_set(AnalysisSet::Cfg);
    for Operand { inst, .. } in callee.uses() {
        let caller = inst.function();
        match reach {
            Reach::Only(own) if own == caller => {
                // SAFETY: the instruction is live.
                unsafe { pw_inst_changed(&scope.kept(own), inst.raw()) };
                scope.changes(own).stale_clobbers = true;
            }
            // The caller may be the loop's function, whose results LLVM's adaptor is holding.
            Reach::None if scope.run.is_in_loop() => {}
            // SAFETY: the context is borrowed mutably, so no result is.
            _ => unsafe {
                let managers = &scope.run.managers;
                pw_invalidate(managers, PW_UNIT_FUNCTION, caller.raw().cast(), preserved.raw());
            },
        }
    }
}
