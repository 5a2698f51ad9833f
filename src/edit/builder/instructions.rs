//! One builder method for each kind of instruction.

use smallvec::SmallVec;

use super::{
    Builder,
    recipe::{Recipe, check_intrinsic_name},
};
use crate::{Error, Result, analysis::changes::Level, error::require, ffi::*, ir::*};

type Operands<'ir> = SmallVec<[Value<'ir>; 6]>;

#[inline]
fn joined<'ir>(first: &[Value<'ir>], rest: &[Value<'ir>]) -> Operands<'ir> {
    let mut all = Operands::from_slice(first);
    all.extend_from_slice(rest);
    all
}

macro_rules! binary {
    ($($method:ident $opcode:ident)*) => {
        $(#[doc = concat!("[`Opcode::", stringify!($opcode), "`]")]
        #[track_caller]
        pub fn $method(&mut self, a: impl Into<Value<'ir>>, b: impl Into<Value<'ir>>) -> Result<Inst<'ir>> {
            self.binary(Opcode::$opcode, a, b)
        })*
    };
}

/// Arithmetic, comparisons and conversions.
impl<'ir> Builder<'_, 'ir> {
    /// Any [binary](Opcode::is_binary) operation.
    #[track_caller]
    pub fn binary(
        &mut self,
        opcode: Opcode,
        a: impl Into<Value<'ir>>,
        b: impl Into<Value<'ir>>,
    ) -> Result<Inst<'ir>> {
        require!(opcode.is_binary(), "`{opcode}` is no binary operation");
        self.build(opcode, Recipe::of(&[a.into(), b.into()]))
    }

    binary! {
        add Add sub Sub mul Mul udiv UDiv sdiv SDiv urem URem srem SRem
        shl Shl lshr LShr ashr AShr and And or Or xor Xor
        fadd FAdd fsub FSub fmul FMul fdiv FDiv frem FRem
    }

    /// `fneg`
    #[track_caller]
    pub fn fneg(&mut self, value: impl Into<Value<'ir>>) -> Result<Inst<'ir>> {
        self.build(Opcode::FNeg, Recipe::of(&[value.into()]))
    }

    /// `freeze`
    #[track_caller]
    pub fn freeze(&mut self, value: impl Into<Value<'ir>>) -> Result<Inst<'ir>> {
        self.build(Opcode::Freeze, Recipe::of(&[value.into()]))
    }

    /// `icmp`
    #[track_caller]
    pub fn icmp(
        &mut self,
        predicate: IntPredicate,
        a: impl Into<Value<'ir>>,
        b: impl Into<Value<'ir>>,
    ) -> Result<Inst<'ir>> {
        self.build(
            Opcode::ICmp,
            Recipe { operation: predicate.name(), ..Recipe::of(&[a.into(), b.into()]) },
        )
    }

    /// `fcmp`
    #[track_caller]
    pub fn fcmp(
        &mut self,
        predicate: FloatPredicate,
        a: impl Into<Value<'ir>>,
        b: impl Into<Value<'ir>>,
    ) -> Result<Inst<'ir>> {
        self.build(
            Opcode::FCmp,
            Recipe { operation: predicate.name(), ..Recipe::of(&[a.into(), b.into()]) },
        )
    }

    /// `select`
    #[track_caller]
    pub fn select(
        &mut self,
        condition: impl Into<Value<'ir>>,
        then: impl Into<Value<'ir>>,
        otherwise: impl Into<Value<'ir>>,
    ) -> Result<Inst<'ir>> {
        self.build(Opcode::Select, Recipe::of(&[condition.into(), then.into(), otherwise.into()]))
    }

    /// Any [cast](Opcode::is_cast).
    #[track_caller]
    pub fn cast(
        &mut self,
        opcode: Opcode,
        value: impl Into<Value<'ir>>,
        to: Type<'ir>,
    ) -> Result<Inst<'ir>> {
        require!(opcode.is_cast(), "`{opcode}` is no cast");
        self.build(opcode, Recipe::typed(to, &[value.into()]))
    }

    /// A `phi` with these values so far. It goes with the block's other phis, wherever in the block
    /// the builder is. [`add_incoming`](crate::FunctionCx::add_incoming) adds more.
    #[track_caller]
    pub fn phi(
        &mut self,
        ty: Type<'ir>,
        incoming: &[(Value<'ir>, Block<'ir>)],
    ) -> Result<Phi<'ir>> {
        for &(value, from) in incoming {
            self.cx.check(value).and(self.cx.check(from))?;
            require!(value.ty() == ty, "a phi of {ty} cannot take a {}", value.ty());
        }
        let phi = self.build(Opcode::Phi, Recipe::typed(ty, &[]))?.as_phi().expect("it is one");
        incoming.iter().try_for_each(|&(value, from)| self.cx.add_incoming(phi, value, from))?;
        Ok(phi)
    }
}

/// Memory.
impl<'ir> Builder<'_, 'ir> {
    /// `alloca`, for one element. Build it [at the entry](crate::FunctionCx::at_entry) to let LLVM
    /// promote it.
    #[track_caller]
    pub fn alloca(&mut self, ty: Type<'ir>) -> Result<Inst<'ir>> {
        self.build(Opcode::Alloca, Recipe::typed(ty, &[]))
    }

    /// `alloca`, for `count` elements.
    #[track_caller]
    pub fn alloca_array(
        &mut self,
        ty: Type<'ir>,
        count: impl Into<Value<'ir>>,
    ) -> Result<Inst<'ir>> {
        self.build(Opcode::Alloca, Recipe::typed(ty, &[count.into()]))
    }

    /// `load`, with the type's usual alignment.
    #[track_caller]
    pub fn load(&mut self, ty: Type<'ir>, pointer: impl Into<Value<'ir>>) -> Result<Inst<'ir>> {
        self.build(Opcode::Load, Recipe::typed(ty, &[pointer.into()]))
    }

    /// `store`, with the type's usual alignment.
    #[track_caller]
    pub fn store(
        &mut self,
        value: impl Into<Value<'ir>>,
        pointer: impl Into<Value<'ir>>,
    ) -> Result<Inst<'ir>> {
        self.build(Opcode::Store, Recipe::of(&[pointer.into(), value.into()]))
    }

    /// `load atomic`
    #[track_caller]
    pub fn atomic_load(
        &mut self,
        ty: Type<'ir>,
        pointer: impl Into<Value<'ir>>,
        ordering: Ordering,
    ) -> Result<Inst<'ir>> {
        self.build(
            Opcode::Load,
            Recipe { ordering: Some(ordering), ..Recipe::typed(ty, &[pointer.into()]) },
        )
    }

    /// `store atomic`
    #[track_caller]
    pub fn atomic_store(
        &mut self,
        value: impl Into<Value<'ir>>,
        pointer: impl Into<Value<'ir>>,
        ordering: Ordering,
    ) -> Result<Inst<'ir>> {
        let operands = [pointer.into(), value.into()];
        self.build(Opcode::Store, Recipe { ordering: Some(ordering), ..Recipe::of(&operands) })
    }

    /// `atomicrmw`. The operation is an [`AtomicOperation`], or its name in the IR.
    #[track_caller]
    pub fn atomic_rmw(
        &mut self,
        operation: impl AsRef<str>,
        pointer: impl Into<Value<'ir>>,
        value: impl Into<Value<'ir>>,
        ordering: Ordering,
    ) -> Result<Inst<'ir>> {
        let operands = [pointer.into(), value.into()];
        self.build(
            Opcode::AtomicRmw,
            Recipe {
                operation: operation.as_ref(),
                ordering: Some(ordering),
                ..Recipe::of(&operands)
            },
        )
    }

    /// `cmpxchg`, with the strongest ordering on failure that `ordering` allows.
    #[track_caller]
    pub fn cmpxchg(
        &mut self,
        pointer: impl Into<Value<'ir>>,
        expected: impl Into<Value<'ir>>,
        new: impl Into<Value<'ir>>,
        ordering: Ordering,
    ) -> Result<Inst<'ir>> {
        require!(ordering != Ordering::Unordered, "a `cmpxchg` cannot be unordered");
        let operands = [pointer.into(), expected.into(), new.into()];
        self.build(Opcode::CmpXchg, Recipe { ordering: Some(ordering), ..Recipe::of(&operands) })
    }

    /// `fence`
    #[track_caller]
    pub fn fence(&mut self, ordering: Ordering) -> Result<Inst<'ir>> {
        self.build(Opcode::Fence, Recipe { ordering: Some(ordering), ..Recipe::default() })
    }

    /// `getelementptr`, without `inbounds`.
    #[track_caller]
    pub fn gep(
        &mut self,
        ty: Type<'ir>,
        base: impl Into<Value<'ir>>,
        subscripts: &[Value<'ir>],
    ) -> Result<Inst<'ir>> {
        self.build(Opcode::GetElementPtr, Recipe::typed(ty, &joined(&[base.into()], subscripts)))
    }

    /// `va_arg`
    #[track_caller]
    pub fn va_arg(&mut self, list: impl Into<Value<'ir>>, ty: Type<'ir>) -> Result<Inst<'ir>> {
        self.build(Opcode::VaArg, Recipe::typed(ty, &[list.into()]))
    }
}

/// Vectors and aggregates.
impl<'ir> Builder<'_, 'ir> {
    /// `extractelement`
    #[track_caller]
    pub fn extract_element(
        &mut self,
        vector: impl Into<Value<'ir>>,
        index: impl Into<Value<'ir>>,
    ) -> Result<Inst<'ir>> {
        self.build(Opcode::ExtractElement, Recipe::of(&[vector.into(), index.into()]))
    }

    /// `insertelement`
    #[track_caller]
    pub fn insert_element(
        &mut self,
        vector: impl Into<Value<'ir>>,
        element: impl Into<Value<'ir>>,
        index: impl Into<Value<'ir>>,
    ) -> Result<Inst<'ir>> {
        self.build(
            Opcode::InsertElement,
            Recipe::of(&[vector.into(), element.into(), index.into()]),
        )
    }

    /// `shufflevector`; -1 in the mask is poison.
    #[track_caller]
    pub fn shuffle(
        &mut self,
        a: impl Into<Value<'ir>>,
        b: impl Into<Value<'ir>>,
        mask: &[i32],
    ) -> Result<Inst<'ir>> {
        self.build(
            Opcode::ShuffleVector,
            Recipe { indices: mask, ..Recipe::of(&[a.into(), b.into()]) },
        )
    }

    /// `extractvalue`
    #[track_caller]
    pub fn extract_value(
        &mut self,
        aggregate: impl Into<Value<'ir>>,
        path: &[i32],
    ) -> Result<Inst<'ir>> {
        self.build(
            Opcode::ExtractValue,
            Recipe { indices: path, ..Recipe::of(&[aggregate.into()]) },
        )
    }

    /// `insertvalue`
    #[track_caller]
    pub fn insert_value(
        &mut self,
        aggregate: impl Into<Value<'ir>>,
        value: impl Into<Value<'ir>>,
        path: &[i32],
    ) -> Result<Inst<'ir>> {
        self.build(
            Opcode::InsertValue,
            Recipe { indices: path, ..Recipe::of(&[aggregate.into(), value.into()]) },
        )
    }
}

/// Calls.
impl<'ir> Builder<'_, 'ir> {
    /// A direct `call`, with the callee's calling convention.
    #[track_caller]
    pub fn call(&mut self, callee: Function<'ir>, arguments: &[Value<'ir>]) -> Result<Call<'ir>> {
        self.call_pointer(callee.value_type(), callee, arguments)
    }

    /// A `call` through a pointer.
    #[track_caller]
    pub fn call_pointer(
        &mut self,
        signature: Type<'ir>,
        callee: impl Into<Value<'ir>>,
        arguments: &[Value<'ir>],
    ) -> Result<Call<'ir>> {
        let call = self
            .build(Opcode::Call, Recipe::typed(signature, &joined(&[callee.into()], arguments)))?;
        Ok(call.as_call().expect("it is one"))
    }

    /// Calls an intrinsic by its name without the type suffix, such as `llvm.ctpop`. The result's
    /// and the arguments' types pick the overload.
    #[track_caller]
    pub fn intrinsic(
        &mut self,
        name: &str,
        result: Type<'ir>,
        arguments: &[Value<'ir>],
    ) -> Result<Call<'ir>> {
        self.call_intrinsic(name, result, arguments, None)
    }

    /// As [`intrinsic`](Self::intrinsic), for one that takes `rest` after its `fixed` arguments,
    /// such as `llvm.experimental.stackmap`.
    #[track_caller]
    pub fn variadic_intrinsic(
        &mut self,
        name: &str,
        result: Type<'ir>,
        fixed: &[Value<'ir>],
        rest: &[Value<'ir>],
    ) -> Result<Call<'ir>> {
        self.call_intrinsic(name, result, &joined(fixed, rest), Some(fixed.len()))
    }

    #[track_caller]
    fn call_intrinsic(
        &mut self,
        name: &str,
        result: Type<'ir>,
        arguments: &[Value<'ir>],
        fixed: Option<usize>,
    ) -> Result<Call<'ir>> {
        self.place_for(Opcode::Call)?;
        check_intrinsic_name(name)?;
        arguments.iter().try_for_each(|&argument| self.cx.check(argument))?;
        let is_passable = |ty: Type<'ir>| ty.is_data() || ty.is_token_or_metadata();
        require!(
            (result.is_data() || matches!(result.kind(), TypeKind::Void | TypeKind::Token))
                && arguments.iter().all(|argument| is_passable(argument.ty())),
            "no intrinsic returns {result} and takes {arguments:?}"
        );
        let types: Vec<Type<'ir>> = arguments.iter().map(|argument| argument.ty()).collect();
        let signature = match fixed {
            Some(count) => result.variadic_function(&types[..count]),
            None => result.function(&types),
        };
        let module = self.cx.module().raw();
        // SAFETY: the type is a function type, and the shim matches it against the intrinsic's.
        let callee = unsafe {
            Function::from_nullable(pw_intrinsic_declare(module, PwStr::new(name), signature.raw()))
        };
        let Some(callee) = callee else {
            return Err(Error::edit(format!(
                "LLVM has no intrinsic `{name}` of the type {signature}"
            )));
        };
        self.cx.note_local(Level::Code);
        self.call(callee, arguments)
    }

    /// `invoke`
    #[track_caller]
    pub fn invoke(
        &mut self,
        callee: Function<'ir>,
        arguments: &[Value<'ir>],
        normal: Block<'ir>,
        unwind: Block<'ir>,
    ) -> Result<Call<'ir>> {
        self.invoke_pointer(callee.value_type(), callee, arguments, normal, unwind)
    }

    /// An `invoke` through a pointer.
    #[track_caller]
    pub fn invoke_pointer(
        &mut self,
        signature: Type<'ir>,
        callee: impl Into<Value<'ir>>,
        arguments: &[Value<'ir>],
        normal: Block<'ir>,
        unwind: Block<'ir>,
    ) -> Result<Call<'ir>> {
        let operands = joined(&[callee.into(), *normal, *unwind], arguments);
        Ok(self
            .build(Opcode::Invoke, Recipe::typed(signature, &operands))?
            .as_call()
            .expect("it is one"))
    }

    /// `landingpad`. The function needs a [personality](crate::FunctionCx::set_personality).
    #[track_caller]
    pub fn landing_pad(
        &mut self,
        ty: Type<'ir>,
        clauses: &[Constant<'ir>],
        cleanup: bool,
    ) -> Result<Inst<'ir>> {
        let clauses: Operands<'ir> = clauses.iter().map(|&clause| *clause).collect();
        self.build(
            Opcode::LandingPad,
            Recipe { indices: &[cleanup.into()], ..Recipe::typed(ty, &clauses) },
        )
    }
}

/// Terminators. Each goes at the end of a block that has none.
impl<'ir> Builder<'_, 'ir> {
    /// `ret`
    #[track_caller]
    pub fn ret(&mut self, value: impl Into<Value<'ir>>) -> Result<Inst<'ir>> {
        self.build(Opcode::Ret, Recipe::typed(self.cx.function().return_type(), &[value.into()]))
    }

    /// `ret void`
    #[track_caller]
    pub fn ret_void(&mut self) -> Result<Inst<'ir>> {
        self.build(Opcode::Ret, Recipe::typed(self.cx.function().return_type(), &[]))
    }

    /// `br label`
    #[track_caller]
    pub fn jump(&mut self, target: Block<'ir>) -> Result<Inst<'ir>> {
        self.build(Opcode::Br, Recipe::of(&[*target]))
    }

    /// `br i1`
    #[track_caller]
    pub fn branch(
        &mut self,
        condition: impl Into<Value<'ir>>,
        then: Block<'ir>,
        otherwise: Block<'ir>,
    ) -> Result<Inst<'ir>> {
        self.build(Opcode::Br, Recipe::of(&[condition.into(), *then, *otherwise]))
    }

    /// `switch`
    #[track_caller]
    pub fn switch(
        &mut self,
        value: impl Into<Value<'ir>>,
        default: Block<'ir>,
        cases: &[(Constant<'ir>, Block<'ir>)],
    ) -> Result<Inst<'ir>> {
        let cases: Operands<'ir> =
            cases.iter().flat_map(|&(case, block)| [*case, *block]).collect();
        self.build(Opcode::Switch, Recipe::of(&joined(&[value.into(), *default], &cases)))
    }

    /// `resume`
    #[track_caller]
    pub fn resume(&mut self, exception: impl Into<Value<'ir>>) -> Result<Inst<'ir>> {
        self.build(Opcode::Resume, Recipe::of(&[exception.into()]))
    }

    /// `unreachable`
    #[track_caller]
    pub fn unreachable(&mut self) -> Result<Inst<'ir>> {
        self.build(Opcode::Unreachable, Recipe::default())
    }
}
