//! Polly's model of one function.

use std::{
    ffi::{CStr, c_char},
    ptr::null_mut,
};

use passwright::{
    FunctionView, analysis::DominatorTree, inkwell::llvm_sys::prelude::LLVMValueRef, ir::*,
};

pub(crate) use crate::ffi::shim::PwPollyOptions as Options;
use crate::{
    error::{Error, Result},
    ffi::shim::*,
    isl,
};

/// Fails unless SCoPs and sets can be used here, with an error that says how to get Polly.
pub fn require_polly() -> Result<()> {
    // SAFETY: neither query has preconditions.
    match unsafe { (pw_polly_compiled(), pw_polly_available()) } {
        (true, true) if isl::is_present() => Ok(()),
        (false, _) if isl::is_present() => Err(Error::NoPollyHeaders),
        _ => Err(Error::NoPolly),
    }
}

/// The model borrows its function's context, so the function cannot change. It holds a lock on
/// Polly's options, so a thread may have only one model at a time.
pub(crate) struct Polly<'f, 'ir> {
    raw: *mut PwPolly,
    f: &'f FunctionView<'ir>,
}

/// Something that a model owns.
pub(crate) struct Part<'p, 'ir, T>(*mut T, &'p Polly<'p, 'ir>);

impl<T> Clone for Part<'_, '_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Part<'_, '_, T> {}

pub(crate) type Region<'p, 'ir> = Part<'p, 'ir, PwPollyScop>;
pub(crate) type Expr<'p, 'ir> = Part<'p, 'ir, PwPollyExpr>;
pub(crate) type MemoryAccess<'p, 'ir> = Part<'p, 'ir, PwPollyAccess>;

/// # Safety
/// `text` must come from a model that is alive.
unsafe fn string(text: *const c_char) -> String {
    // SAFETY: the model keeps its strings, and ends each with a NUL.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

impl<'f, 'ir> Polly<'f, 'ir> {
    pub fn new(f: &'f FunctionView<'ir>, options: Options) -> passwright::anyhow::Result<Self> {
        require_polly()?;
        // Asking for an analysis has the function verified, if it was edited.
        f.get::<DominatorTree>()?;
        // SAFETY: the function is a valid definition, and the host has Polly.
        Ok(Self { raw: unsafe { pw_polly_create(f.function().as_raw(), options) }, f })
    }

    /// # Safety
    /// `list` must be this model's, and its items must be of type `T`.
    unsafe fn parts<T>(&self, list: PwPollyList) -> Vec<Part<'_, 'ir, T>> {
        // SAFETY: each index is in the list, which the model keeps.
        (0..list.size).map(|at| Part(unsafe { *list.items.add(at) } as *mut T, self)).collect()
    }

    /// # Safety
    /// `raw` must be null, or a value that this model has given.
    unsafe fn value(&self, raw: LLVMValueRef) -> Option<Value<'ir>> {
        // SAFETY: the model mentions only values of its function's module.
        unsafe { self.f.module().value_from_raw(raw) }
    }

    /// # Safety
    /// `list` must be one of this model's lists of values.
    unsafe fn values(&self, list: PwPollyList) -> impl Iterator<Item = Value<'ir>> {
        // SAFETY: the caller promises that the items are of this type.
        unsafe { self.parts(list).into_iter().filter_map(|part| self.value(part.0)) }
    }

    pub fn regions(&self) -> Vec<Region<'_, 'ir>> {
        // SAFETY: the model is alive, and lists its SCoPs.
        unsafe { self.parts(pw_polly_scops(self.raw)) }
    }

    /// The SCEV of an integer as `block` sees it. For a pointer, this is the SCEV of its distance
    /// from a base pointer, and that base.
    pub fn expr(
        &self,
        value: Value<'ir>,
        block: Block<'ir>,
    ) -> Option<(Expr<'_, 'ir>, Option<Value<'ir>>)> {
        let is_own = |value: Value<'ir>| {
            !value.is_erased() && value.parent_function().is_none_or(|it| it == self.f.function())
        };
        assert!(is_own(value) && is_own(*block), "the model is of another function");
        let mut base: LLVMValueRef = null_mut();
        // SAFETY: the model is alive, and the value and the block are of its function.
        unsafe {
            let expr = pw_polly_expr(self.raw, value.as_raw(), block.as_raw(), &mut base);
            (!expr.is_null()).then(|| (Part(expr, self), self.value(base)))
        }
    }
}

impl Drop for Polly<'_, '_> {
    fn drop(&mut self) {
        // SAFETY: the model is ours, and its parts borrow it.
        unsafe { pw_polly_dispose(self.raw) }
    }
}

pub(crate) struct ExprParts<'p, 'ir> {
    /// One of the constants `PW_POLLY_EXPR_*`.
    pub kind: u32,
    pub bits: u32,
    pub is_pointer: bool,
    pub no_signed_wrap: bool,
    /// Only a `SCEVConstant` or `SCEVUnknown` has a value.
    pub value: Option<Value<'ir>>,
    pub operands: Vec<Expr<'p, 'ir>>,
}

impl<'p, 'ir> Expr<'p, 'ir> {
    pub fn parts(self) -> ExprParts<'p, 'ir> {
        let Self(raw, polly) = self;
        // SAFETY: the model is alive, and owns the expression and its operands.
        unsafe {
            let PwPollyExprInfo { kind, bits, is_pointer, no_signed_wrap, value, operands } =
                pw_polly_expr_info(polly.raw, raw);
            let (value, operands) = (polly.value(value), polly.parts(operands));
            ExprParts { kind, bits, is_pointer, no_signed_wrap, value, operands }
        }
    }
}

pub(crate) struct RegionParts<'p, 'ir> {
    pub entry: Block<'ir>,
    pub exit: Block<'ir>,
    pub statements: Vec<Part<'p, 'ir, PwPollyStatement>>,
    pub hoisted: Vec<MemoryAccess<'p, 'ir>>,
    /// Without LLVM's names, Polly calls the parameter at position `k` `p_k`.
    pub parameters: Vec<Expr<'p, 'ir>>,
}

impl<'p, 'ir> Region<'p, 'ir> {
    pub fn parts(self) -> RegionParts<'p, 'ir> {
        let Self(raw, polly) = self;
        // SAFETY: the model is alive, and each list has the items that its name says.
        unsafe {
            let info = pw_polly_scop_info(polly.raw, raw);
            let [entry, exit] = [info.entry, info.exit]
                .map(|block| polly.value(block).and_then(Value::as_block))
                .map(|block| block.expect("a SCoP is never a whole function"));
            RegionParts {
                entry,
                exit,
                statements: polly.parts(info.statements),
                hoisted: polly.parts(info.hoisted_accesses),
                parameters: polly.parts(info.parameters),
            }
        }
    }

    /// The parameter values that can occur, those that Polly assumes, and those that it rules out.
    pub fn contexts(self) -> [String; 3] {
        // SAFETY: the model is alive.
        unsafe {
            let PwPollyContexts { known, assumed, invalid } =
                pw_polly_scop_contexts(self.1.raw, self.0);
            [known, assumed, invalid].map(|text| string(text))
        }
    }

    /// An expression as a function of the iteration of `block`, and the iterations at which that
    /// is wrong. The block must be the entry of a statement, and in no loop within that statement.
    pub fn affine(self, expr: Expr<'p, 'ir>, block: Block<'ir>) -> Option<[String; 2]> {
        // SAFETY: the model is alive, and has a domain for the block.
        unsafe {
            let PwPollyAffine { function, invalid } =
                pw_polly_scop_affine(self.1.raw, self.0, expr.0, block.as_raw());
            (!function.is_null()).then(|| [string(function), string(invalid)])
        }
    }
}

pub(crate) struct StatementParts<'p, 'ir> {
    pub name: String,
    /// The entry block comes first.
    pub blocks: Vec<Block<'ir>>,
    pub insts: Vec<Inst<'ir>>,
    pub accesses: Vec<MemoryAccess<'p, 'ir>>,
    pub is_region: bool,
    pub domain: String,
}

impl<'p, 'ir> Part<'p, 'ir, PwPollyStatement> {
    pub fn parts(self) -> StatementParts<'p, 'ir> {
        let Self(raw, polly) = self;
        // SAFETY: the model is alive, and each list has the items that its name says.
        unsafe {
            let info = pw_polly_statement_info(polly.raw, raw);
            StatementParts {
                name: string(info.name),
                blocks: polly.values(info.blocks).filter_map(Value::as_block).collect(),
                insts: polly.values(info.insts).filter_map(Value::as_inst).collect(),
                accesses: polly.parts(info.accesses),
                is_region: info.is_region,
                domain: string(info.domain),
            }
        }
    }

    pub fn schedule(self) -> String {
        // SAFETY: the model is alive.
        unsafe { string(pw_polly_statement_schedule(self.1.raw, self.0)) }
    }
}

pub(crate) struct ArrayAccess<'ir> {
    pub inst: Inst<'ir>,
    pub base: Value<'ir>,
    pub relation: String,
    pub is_write: bool,
    pub is_affine: bool,
}

impl<'ir> MemoryAccess<'_, 'ir> {
    /// This is `None` for an SSA value that crosses statements, which Polly models as memory too.
    pub fn to_array(self) -> Option<ArrayAccess<'ir>> {
        let Self(raw, polly) = self;
        // SAFETY: the model is alive.
        unsafe {
            let info = Some(pw_polly_access_info(polly.raw, raw)).filter(|info| info.is_array)?;
            Some(ArrayAccess {
                inst: polly.value(info.inst)?.as_inst()?,
                base: polly.value(info.base)?,
                relation: string(info.relation),
                is_write: info.is_write,
                is_affine: info.is_affine,
            })
        }
    }
}
