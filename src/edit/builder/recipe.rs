//! Checks the types of a new instruction's operands, and creates it.

use std::ptr::null_mut;

use inkwell::llvm_sys::target::{LLVMABIAlignmentOfType, LLVMPreferredAlignmentOfType};

use crate::{Error, Result, error::require, ffi::*, ir::*};

/// The parts of an instruction that is yet to be created.
#[derive(Default)]
pub(super) struct Recipe<'a, 'ir> {
    /// The result's type, what an `alloca` holds or a `getelementptr` steps over, or a callee's type.
    pub ty: Option<Type<'ir>>,
    /// An access takes its address first, and a call its callee.
    pub operands: &'a [Value<'ir>],
    /// A mask, a path into an aggregate, or whether a `landingpad` is a cleanup.
    pub indices: &'a [i32],
    /// A predicate or an `atomicrmw`'s operation, as the IR spells it.
    pub operation: &'a str,
    pub ordering: Option<Ordering>,
}

impl<'a, 'ir> Recipe<'a, 'ir> {
    pub fn of(operands: &'a [Value<'ir>]) -> Self {
        Self { operands, ..Self::default() }
    }

    pub fn typed(ty: Type<'ir>, operands: &'a [Value<'ir>]) -> Self {
        Self { ty: Some(ty), ..Self::of(operands) }
    }

    /// Creates an unlinked instruction. The operands must be live, and as many as `opcode` takes.
    /// `prepare` runs once their types are known to fit.
    #[inline]
    #[track_caller]
    pub fn create(
        &self,
        opcode: Opcode,
        module: Module<'ir>,
        prepare: impl FnOnce() -> Result<()>,
    ) -> Result<Inst<'ir>> {
        let fits = match (opcode, self.ty) {
            (Opcode::Call, Some(ty)) => {
                check_call(ty, self.operands[0], &self.operands[1..]).map(|()| true)?
            }
            (Opcode::Invoke, Some(ty)) => {
                check_call(ty, self.operands[0], &self.operands[3..]).map(|()| true)?
            }
            _ => self.fits(opcode),
        };
        let alignment = if fits { self.alignment(opcode, module) } else { None };
        if alignment.is_some() {
            prepare()?;
        }
        let created = alignment.and_then(|alignment| {
            let raw = PwRecipe {
                opcode: opcode.number(),
                type_: self.ty.map_or(null_mut(), Type::raw),
                operands: self.operands.as_ptr().cast(),
                operand_count: self.operands.len(),
                indices: self.indices.as_ptr(),
                index_count: self.indices.len(),
                operation: PwStr::new(self.operation),
                ordering: self.ordering.map_or(0, |ordering| ordering as u32),
                alignment,
            };
            // SAFETY: `Value` is transparent, and the operands are live and of the right types.
            unsafe { Inst::from_nullable(pw_inst_create(module.raw(), &raw)) }
        });
        let Some(inst) = created else {
            let types: Vec<Type<'ir>> = self.operands.iter().map(|operand| operand.ty()).collect();
            let name = format!("{opcode} {}", self.operation);
            let of = self.ty.map(|ty| format!(" of {ty}")).unwrap_or_default();
            return Err(Error::edit(format!(
                "there is no `{}`{of} with operands of the types {types:?}",
                name.trim_end()
            )));
        };
        self.complete(opcode, inst);
        Ok(inst)
    }

    /// Whether the types suit an instruction other than a call. LLVM itself judges casts.
    fn fits(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        let operand = |index: usize| self.operands[index].ty();
        let ty = self.ty.or(self.operands.get(1).map(|value| value.ty()));
        let is_sized = || ty.is_some_and(Type::is_sized);
        let member = || {
            let step = |outer: Type<'ir>, &index: &i32| outer.member(index.try_into().ok()?);
            self.indices.iter().try_fold(operand(0), step).filter(|_| !self.indices.is_empty())
        };
        match opcode {
            FAdd | FSub | FMul | FDiv | FRem | FCmp => {
                operand(0) == operand(1) && operand(0).scalar().is_float()
            }
            ICmp if operand(0).scalar().is_pointer() => operand(0) == operand(1),
            _ if opcode.is_binary() || opcode == ICmp => {
                operand(0) == operand(1) && operand(0).scalar().is_int()
            }
            FNeg => operand(0).scalar().is_float(),
            Freeze | Resume => operand(0).is_data(),
            Phi => ty.is_some_and(Type::is_data),
            Select => {
                let lanes_agree =
                    operand(0).lanes().is_none() || operand(0).lanes() == operand(1).lanes();
                operand(0).scalar().int_bits() == Some(1)
                    && lanes_agree
                    && operand(1) == operand(2)
                    && operand(1).is_data()
            }
            Alloca => is_sized() && self.operands.iter().all(|count| count.ty().is_int()),
            Load | Store | AtomicRmw | VaArg => operand(0).is_pointer() && is_sized(),
            CmpXchg => operand(0).is_pointer() && is_sized() && operand(1) == operand(2),
            GetElementPtr => {
                let indices = self.operands[1..].iter().copied();
                let mut lanes = self.operands.iter().filter_map(|each| each.ty().lanes());
                operand(0).scalar().is_pointer()
                    && is_sized()
                    && indices.clone().all(|index| index.ty().scalar().is_int())
                    && lanes.next().is_none_or(|first| lanes.all(|other| other == first))
                    && ty.and_then(|ty| ty.indexed_by(indices)).is_some()
            }
            ExtractElement => operand(0).lanes().is_some() && operand(1).is_int(),
            InsertElement => {
                operand(0).lanes().is_some()
                    && operand(0).scalar() == operand(1)
                    && operand(2).is_int()
            }
            ShuffleVector => {
                let (Some((length, scalable)), Some(&first)) =
                    (operand(0).lanes(), self.indices.first())
                else {
                    return false;
                };
                // The only masks of a scalable vector are all zero and all poison.
                let selects = |&lane: &i32| match scalable {
                    true => lane == first && (-1..=0).contains(&lane),
                    false => (-1..2 * i64::from(length)).contains(&lane.into()),
                };
                operand(0) == operand(1) && self.indices.iter().all(selects)
            }
            ExtractValue => member().is_some(),
            InsertValue => member() == Some(operand(1)),
            LandingPad => is_sized(),
            Ret => self.operands.first().map_or(ty.is_some_and(Type::is_void), |value| {
                Some(value.ty()) == ty && !value.ty().is_void()
            }),
            Br => self.operands.len() == 1 || operand(0).int_bits() == Some(1),
            IndirectBr => operand(0).is_pointer(),
            Switch => {
                let mut cases = self.operands[2..].iter().step_by(2);
                operand(0).is_int() && cases.all(|case| case.ty() == operand(0) && case.is_number())
            }
            _ => opcode.is_cast() || matches!(opcode, Fence | Unreachable),
        }
    }

    /// The alignment in bytes, which is 0 where there is none. `None` means that the type cannot be
    /// accessed atomically.
    fn alignment(&self, opcode: Opcode, module: Module<'ir>) -> Option<u64> {
        use Opcode::*;
        if !matches!(opcode, Alloca | Load | Store | AtomicRmw | CmpXchg) {
            return Some(0);
        }
        let ty = self.ty.unwrap_or_else(|| self.operands[1].ty());
        if self.ordering.is_some() {
            let size = module.layout_of(ty)?.store_size;
            return (size.is_power_of_two() && !ty.is_aggregate()).then_some(size);
        }
        let alignment =
            if opcode == Alloca { LLVMPreferredAlignmentOfType } else { LLVMABIAlignmentOfType };
        // SAFETY: `fits` has checked that the type is sized.
        Some(unsafe { alignment(module.target_data(), ty.raw()) }.into())
    }

    /// Adds the parts that LLVM's constructor does not take.
    fn complete(&self, opcode: Opcode, inst: Inst<'ir>) {
        let raw = inst.raw();
        // SAFETY: the instruction has this opcode, and the cases and clauses are constants.
        unsafe {
            match opcode {
                Opcode::Call | Opcode::Invoke => {
                    if let Some(callee) = self.operands[0].as_function() {
                        LLVMSetInstructionCallConv(raw, callee.calling_convention().0);
                    }
                }
                Opcode::Switch => {
                    for case in self.operands[2..].chunks(2) {
                        LLVMAddCase(raw, case[0].raw(), case[1].raw().cast());
                    }
                }
                Opcode::IndirectBr => self.operands[1..]
                    .iter()
                    .for_each(|to| LLVMAddDestination(raw, to.raw().cast())),
                Opcode::LandingPad => {
                    self.operands.iter().for_each(|clause| LLVMAddClause(raw, clause.raw()));
                    LLVMSetCleanup(raw, self.indices[0]);
                }
                _ => {}
            }
        }
    }
}

#[inline]
#[track_caller]
pub(in crate::edit) fn check_call<'ir>(
    signature: Type<'ir>,
    callee: Value<'ir>,
    arguments: &[Value<'ir>],
) -> Result<()> {
    let Some((parameters, is_variadic)) = signature.parameters() else {
        return Err(Error::edit(format!("a call needs a function type, not {signature}")));
    };
    require!(
        callee.ty().is_pointer(),
        "cannot call {callee:?}, which has the type {}",
        callee.ty()
    );
    require!(
        arguments.len() == parameters.len() || (is_variadic && arguments.len() > parameters.len()),
        "the call of {callee:?} has {} arguments, but its type is {signature}",
        arguments.len()
    );
    for (&argument, index) in arguments.iter().zip(0..) {
        let (found, expected) = (argument.ty(), parameters.get(index));
        require!(
            expected.map_or_else(|| found.is_data(), |&expected| found == expected),
            "argument {} of the call of {callee:?} is {argument:?} of the type {found}, but must be {}",
            index + 1,
            expected.map_or("data".to_owned(), |expected| format!("of the type {expected}"))
        );
    }
    // LLVM's accessors rely on the remaining rules, and may meet the call before the verifier does.
    if callee.kind() == ValueKind::InlineAsm {
        require!(
            // SAFETY: it is inline assembly.
            unsafe { pw_inline_asm_type(callee.raw()) } == signature.raw(),
            "this inline assembly does not have the type {signature}"
        );
    }
    match callee.as_function().filter(|function| function.is_intrinsic()) {
        Some(intrinsic) => {
            require!(
                intrinsic.value_type() == signature,
                "{callee:?} does not have the type {signature}"
            );
            check_intrinsic_name(intrinsic.intrinsic().unwrap_or_default())?;
            check_intrinsic_arguments(intrinsic, arguments)
        }
        None => Ok(()),
    }
}

/// LLVM casts the metadata operands of a debug intrinsic without checking them.
#[track_caller]
pub(super) fn check_intrinsic_name(name: &str) -> Result<()> {
    require!(!name.starts_with("llvm.dbg."), "a debug intrinsic can only be cloned");
    Ok(())
}

#[track_caller]
fn check_intrinsic_arguments<'ir>(
    intrinsic: Function<'ir>,
    arguments: &[Value<'ir>],
) -> Result<()> {
    for (&argument, index) in arguments.iter().zip(0..) {
        require!(
            argument.is_number() || !intrinsic.takes_immediate(index),
            "argument {} of {intrinsic:?} is `immarg`, so it must be a number, not {argument:?}",
            index + 1
        );
    }
    Ok(())
}
