//! A fact's Rust type as C functions on metadata, which another plugin can call.

use std::ptr::null_mut;

use anyhow::{Context, Result};

use super::{
    Fact, Kind, LoopChange, LoopFact,
    decode::decode,
    encode::{Stored, encode},
};
use crate::{
    ffi::{self, *},
    ir::{Metadata, Types},
};

/// The arguments of every rule, and the place for its result.
#[repr(C)]
struct Call {
    context: LLVMContextRef,
    value: LLVMMetadataRef,
    other: LLVMMetadataRef,
    /// A [`LoopChange`]'s position among the variants, and its number.
    change: [u64; 2],
    problem: PwTextSink,
}

#[derive(Clone, Copy)]
#[repr(u8)]
enum Outcome {
    /// The result is in `value`.
    Done,
    Declined,
    Unreadable,
    Failed,
}

type Rule = unsafe extern "C" fn(&mut Call) -> Outcome;

/// Why a rule gave no answer.
pub(crate) enum Failure {
    /// A stored value does not fit the type.
    InValue(String),
    /// The user's code panicked, or its result cannot be stored.
    InRule(String),
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::InValue(why) | Self::InRule(why)) = self;
        f.write_str(why)
    }
}

/// Part of the table that plugins share: raise its version with any change here.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct FactType {
    /// Static.
    name: PwStr,
    is_claim: bool,
    pub describes_value: bool,
    merge: Rule,
    convert: Rule,
    update: Option<Rule>,
}

fn raw(value: Stored<'_>) -> LLVMMetadataRef {
    value.map_or(null_mut(), Metadata::raw)
}

/// # Safety
/// `call` must hold a live context and metadata of it.
unsafe fn apply<F: Fact>(
    call: &mut Call,
    rule: impl FnOnce(F, Stored<'_>) -> Result<Option<F>>,
) -> Outcome {
    // SAFETY: the caller's promise; the handles end with this function.
    let (types, value, other) = unsafe {
        (
            Types::from_raw(call.context),
            Metadata::from_nullable(call.value),
            Metadata::from_nullable(call.other),
        )
    };
    let result = guard(|| {
        match decode(value).map_err(anyhow::Error::from).and_then(|value| rule(value, other)) {
            Ok(result) => Ok(Ok(result.map(|result| encode(types, &result)).transpose()?)),
            Err(unreadable) => Ok(Err(unreadable)),
        }
    });
    let (outcome, error) = match result {
        Ok(Ok(None)) => return Outcome::Declined,
        Ok(Ok(Some(result))) => {
            call.value = raw(result);
            return Outcome::Done;
        }
        Ok(Err(error)) => (Outcome::Unreadable, error),
        Err(error) => (Outcome::Failed, error),
    };
    if let Some(write) = call.problem.write {
        // SAFETY: the sink is the caller's, for this call.
        unsafe { write(call.problem.state, PwStr::new(&error.to_string())) };
    }
    outcome
}

unsafe extern "C" fn merge<F: Fact>(call: &mut Call) -> Outcome {
    // SAFETY: only `FactType::call` calls rules.
    unsafe { apply(call, |own: F, other| Ok(own.merge(decode(other)?))) }
}

unsafe extern "C" fn convert<F: Fact>(call: &mut Call) -> Outcome {
    // SAFETY: only `FactType::call` calls rules.
    unsafe { apply(call, |value: F, _| Ok(Some(value))) }
}

unsafe extern "C" fn update<F: LoopFact>(call: &mut Call) -> Outcome {
    let change = match call.change {
        [0, _] => LoopChange::Rewritten,
        [1, _] => LoopChange::Rotated,
        [2, factor] => LoopChange::Unrolled { factor },
        [3, factor] => LoopChange::Vectorized { factor },
        [4, back_edges] => LoopChange::Limited { back_edges },
        [5, _] => LoopChange::Merged { outer: () },
        _ => LoopChange::Extracted,
    };
    // SAFETY: only `FactType::call` calls rules.
    unsafe {
        apply(call, |old: F, outer| {
            Ok(old.update(change.try_map(|()| decode(outer).ok()).context("no outer claim")?))
        })
    }
}

impl FactType {
    pub fn of<F: Fact>() -> Self {
        let (name, is_claim) = (PwStr::new(F::NAME), F::KIND == Kind::Claim);
        Self {
            name,
            is_claim,
            describes_value: F::DESCRIBES_VALUE,
            merge: merge::<F>,
            convert: convert::<F>,
            update: None,
        }
    }

    pub fn of_loop<F: LoopFact>() -> Self {
        Self { update: Some(update::<F>), ..Self::of::<F>() }
    }

    pub fn name(&self) -> &'static [u8] {
        // SAFETY: it is a `Fact::NAME`, and hosts never unload a plugin.
        unsafe { self.name.bytes() }
    }

    pub fn kind(&self) -> Kind {
        if self.is_claim { Kind::Claim } else { Kind::Label }
    }

    pub fn follows_loops(&self) -> bool {
        self.update.is_some()
    }

    /// `None` if the rule declined.
    fn call<'ir>(
        rule: Rule,
        types: Types<'ir>,
        values: [Stored<'ir>; 2],
        change: [u64; 2],
    ) -> Result<Option<Stored<'ir>>, Failure> {
        let mut result: (Outcome, Stored<'ir>) = (Outcome::Declined, None);
        let problem = ffi::text(|problem| {
            let mut call = Call {
                context: types.raw(),
                value: raw(values[0]),
                other: raw(values[1]),
                change,
                problem,
            };
            // SAFETY: the values are of this context, and so is the result.
            result = unsafe { (rule(&mut call), Metadata::from_nullable(call.value)) };
        });
        match result {
            (Outcome::Done, value) => Ok(Some(value)),
            (Outcome::Declined, _) => Ok(None),
            (Outcome::Unreadable, _) => Err(Failure::InValue(problem)),
            (Outcome::Failed, _) => Err(Failure::InRule(problem)),
        }
    }

    pub fn merge<'ir>(
        &self,
        types: Types<'ir>,
        own: Stored<'ir>,
        other: Stored<'ir>,
    ) -> Result<Option<Stored<'ir>>, Failure> {
        Self::call(self.merge, types, [own, other], [0; 2])
    }

    /// The value as the type itself would store it.
    pub fn convert<'ir>(
        &self,
        types: Types<'ir>,
        value: Stored<'ir>,
    ) -> Result<Stored<'ir>, Failure> {
        Ok(Self::call(self.convert, types, [value, None], [0; 2])?.flatten())
    }

    pub fn update<'ir>(
        &self,
        types: Types<'ir>,
        old: Stored<'ir>,
        change: LoopChange<Stored<'ir>>,
    ) -> Result<Option<Stored<'ir>>, Failure> {
        let (change, outer) = match change {
            LoopChange::Rewritten => ([0, 0], None),
            LoopChange::Rotated => ([1, 0], None),
            LoopChange::Unrolled { factor } => ([2, factor], None),
            LoopChange::Vectorized { factor } => ([3, factor], None),
            LoopChange::Limited { back_edges } => ([4, back_edges], None),
            LoopChange::Merged { outer } => ([5, 0], outer),
            LoopChange::Extracted => ([6, 0], None),
        };
        self.update.map_or(Ok(None), |update| Self::call(update, types, [old, outer], change))
    }
}
