//! Polly's model of one function of a draft.

use std::{marker::PhantomData, ptr::null_mut};

use super::{
    Error, Result,
    draft::{Blk, Val, non_null},
    isl,
};
pub(super) use crate::ffi::PwPollyOptions as Options;
use crate::ffi::{self, list, text};

/// Fails unless SCoPs and sets can be used here, with an error that says how to get Polly.
pub fn require_polly() -> Result<()> {
    // SAFETY: neither query has preconditions.
    match unsafe { (ffi::pw_polly_compiled(), ffi::pw_polly_available()) } {
        (true, true) if isl::is_present() => Ok(()),
        (false, _) if isl::is_present() => Err(Error::NoPollyHeaders),
        _ => Err(Error::NoPolly),
    }
}

/// The function must stay unchanged while this lives. It holds a lock on Polly's options, so a
/// thread may have only one at a time.
pub(super) struct Polly(*mut ffi::PwPolly);

/// Something that a [`Polly`] owns.
pub(super) struct Part<'p, T>(*mut T, PhantomData<&'p Polly>);

impl<T> Clone for Part<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Part<'_, T> {}

fn parts<'p, T>(raw: Vec<*mut T>) -> Vec<Part<'p, T>> {
    raw.into_iter().map(|raw| Part(raw, PhantomData)).collect()
}

pub(super) type Region<'p> = Part<'p, ffi::PwPollyScop>;
pub(super) type Expr<'p> = Part<'p, ffi::PwPollyExpr>;

impl Polly {
    /// A draft exists only where Polly does.
    pub fn new(function: Val, options: Options) -> Self {
        // SAFETY: the function is a live definition, and the host has Polly.
        Self(unsafe { ffi::pw_polly_create(function.0, options) })
    }

    pub fn regions(&self) -> Vec<Region<'_>> {
        // SAFETY: the model is alive.
        parts(list(|sink| unsafe { ffi::pw_polly_scops(self.0, sink) }))
    }

    /// An integer as `block` sees it, or the distance of a pointer from the base that comes with it.
    pub fn expr(&self, value: Val, block: Blk) -> Option<(Expr<'_>, Option<Val>)> {
        let mut base = null_mut();
        // SAFETY: the model is alive, and the value and block are of its function.
        let expr = unsafe { ffi::pw_polly_expr(self.0, value.0, block.0, &mut base) };
        (!expr.is_null()).then(|| (Part(expr, PhantomData), non_null(base)))
    }

    pub fn open<'p>(&'p self, expr: Expr<'p>) -> (ffi::PwPollyExprInfo, Vec<Expr<'p>>) {
        let mut info = None;
        // SAFETY: the model is alive and owns the expression.
        let operands = list(|s| info = Some(unsafe { ffi::pw_polly_expr_info(self.0, expr.0, s) }));
        (info.expect("the closure ran"), parts(operands))
    }
}

impl Drop for Polly {
    fn drop(&mut self) {
        // SAFETY: the model is ours, and its parts borrow it.
        unsafe { ffi::pw_polly_dispose(self.0) }
    }
}

pub(super) struct RegionParts<'p> {
    pub entry: Blk,
    pub exit: Blk,
    pub statements: Vec<Part<'p, ffi::PwPollyStatement>>,
    pub hoisted: Vec<Part<'p, ffi::PwPollyAccess>>,
    /// Without LLVM's names, the one at position `k` is called `p_k`.
    pub parameters: Vec<Expr<'p>>,
}

impl<'p> Region<'p> {
    pub fn parts(self) -> RegionParts<'p> {
        let (mut info, mut hoisted, mut parameters) = (None, Vec::new(), Vec::new());
        let statements = list(|a| {
            hoisted = list(|b| {
                parameters =
// SAFETY: the model is alive.
                    list(|c| info = Some(unsafe { ffi::pw_polly_scop_info(self.0, a, b, c) }));
            });
        });
        let info = info.expect("the closure ran");
        RegionParts {
            entry: Blk(info.entry),
            exit: Blk(info.exit),
            statements: parts(statements),
            hoisted: parts(hoisted),
            parameters: parts(parameters),
        }
    }

    /// The parameter values that can occur, those that Polly assumes, and those that it rules out.
    pub fn contexts(self) -> [String; 3] {
        let (mut assumed, mut invalid) = (String::new(), String::new());
        let known = text(|a| {
            assumed = text(|b| {
                // SAFETY: the model is alive.
                invalid = text(|c| unsafe { ffi::pw_polly_scop_contexts(self.0, a, b, c) })
            });
        });
        [known, assumed, invalid]
    }

    /// An expression as a function of the iteration of `block`, and the iterations at which that
    /// is wrong. The block must be the entry of a statement, and in no loop within that statement.
    pub fn affine(self, expr: Expr<'p>, block: Blk) -> Option<[String; 2]> {
        let (mut is_affine, mut invalid) = (false, String::new());
        let function = text(|a| {
            invalid = text(|b| {
                // SAFETY: the model is alive, and has a domain for the block.
                is_affine = unsafe { ffi::pw_polly_scop_affine(self.0, expr.0, block.0, a, b) }
            });
        });
        is_affine.then_some([function, invalid])
    }
}

pub(super) struct StatementParts<'p> {
    /// The entry comes first.
    pub blocks: Vec<Blk>,
    pub insts: Vec<Val>,
    pub accesses: Vec<Part<'p, ffi::PwPollyAccess>>,
    pub is_region: bool,
    pub domain: String,
}

impl<'p> Part<'p, ffi::PwPollyStatement> {
    pub fn parts(self) -> StatementParts<'p> {
        let (mut is_region, mut insts, mut accesses) = (false, Vec::new(), Vec::new());
        let blocks = list(|a| {
            insts = list(|b| {
                accesses =
// SAFETY: the model is alive.
                    list(|c| is_region = unsafe { ffi::pw_polly_statement_info(self.0, a, b, c) });
            });
        });
        StatementParts {
            blocks: blocks.into_iter().map(Blk).collect(),
            insts: insts.into_iter().map(Val).collect(),
            accesses: parts(accesses),
            is_region,
            // SAFETY: the model is alive.
            domain: text(|sink| unsafe { ffi::pw_polly_statement_domain(self.0, sink) }),
        }
    }

    pub fn name_and_schedule(self) -> (String, String) {
        let mut schedule = String::new();
        let name = text(|a| {
            // SAFETY: the model is alive.
            schedule = text(|b| unsafe { ffi::pw_polly_statement_schedule(self.0, a, b) })
        });
        (name, schedule)
    }
}

impl Part<'_, ffi::PwPollyAccess> {
    pub fn info_and_relation(self) -> (ffi::PwPollyAccessInfo, String) {
        let mut info = None;
        // SAFETY: the model is alive.
        let relation = text(|sink| info = Some(unsafe { ffi::pw_polly_access_info(self.0, sink) }));
        (info.expect("the closure ran"), relation)
    }
}
