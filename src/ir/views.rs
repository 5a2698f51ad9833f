//! Instructions of one kind, with their operands by name.

use super::{
    AttributePlace, Block, Constant, FloatPredicate, Function, Inst, IntPredicate, Opcode, Type,
    Value, function::attribute, handles::handle,
};
use crate::ffi::{self, *};

macro_rules! views {
    ($($(#[$doc:meta])* $view:ident $method:ident $opcodes:pat,)*) => {
        $(handle! { $(#[$doc])* $view: Inst, Value })*

        impl<'ir> Inst<'ir> {
            $(#[doc = concat!("The [`", stringify!($view), "`], if this is one.")]
            #[inline]
            pub fn $method(self) -> Option<$view<'ir>> {
                matches!(self.opcode(), $opcodes).then_some($view(self))
            })*
        }
    };
}

views! {
    /// An `alloca`: a local variable.
    Alloca as_alloca Opcode::Alloca,
    /// A `load`.
    Load as_load Opcode::Load,
    /// A `store`.
    Store as_store Opcode::Store,
    /// A `getelementptr`.
    Gep as_gep Opcode::GetElementPtr,
    /// A `call`, `invoke` or `callbr`.
    Call as_call Opcode::Call | Opcode::Invoke | Opcode::CallBr,
    /// An `icmp` or `fcmp`.
    Compare as_compare Opcode::ICmp | Opcode::FCmp,
    /// A `phi`.
    Phi as_phi Opcode::Phi,
    /// A `br`.
    Branch as_branch Opcode::Br,
    /// A `switch`.
    Switch as_switch Opcode::Switch,
}

impl<'ir> Inst<'ir> {
    /// An operand that the opcode always has.
    #[inline]
    #[track_caller]
    fn fixed(self, index: u32) -> Value<'ir> {
        self.operand(index).expect("the opcode has this operand")
    }
}

impl<'ir> Alloca<'ir> {
    /// The type of each element.
    pub fn allocated_type(self) -> Type<'ir> {
        // SAFETY: it is an alloca.
        unsafe { Type::from_raw(LLVMGetAllocatedType(self.raw())) }
    }

    /// How many elements it allocates.
    #[track_caller]
    pub fn count(self) -> Value<'ir> {
        self.fixed(0)
    }
}

impl<'ir> Load<'ir> {
    /// The address that it reads.
    #[track_caller]
    pub fn pointer(self) -> Value<'ir> {
        self.fixed(0)
    }
}

impl<'ir> Store<'ir> {
    /// What it writes.
    #[track_caller]
    pub fn value(self) -> Value<'ir> {
        self.fixed(0)
    }

    /// The address that it writes.
    #[track_caller]
    pub fn pointer(self) -> Value<'ir> {
        self.fixed(1)
    }
}

impl<'ir> Gep<'ir> {
    /// The address that it starts from.
    #[track_caller]
    pub fn base(self) -> Value<'ir> {
        self.fixed(0)
    }

    /// The type that the first subscript steps over.
    pub fn source_type(self) -> Type<'ir> {
        // SAFETY: it is a getelementptr.
        unsafe { Type::from_raw(LLVMGetGEPSourceElementType(self.raw())) }
    }

    /// The operands after the base.
    #[track_caller]
    pub fn subscripts(self) -> Vec<Value<'ir>> {
        self.operands().skip(1).collect()
    }
}

impl<'ir> Call<'ir> {
    /// What it calls: a function, a pointer or inline assembly.
    #[inline]
    #[track_caller]
    pub fn callee(self) -> Value<'ir> {
        self.fixed(self.operand_count() - 1)
    }

    /// The function that it calls directly.
    #[inline]
    #[track_caller]
    pub fn called_function(self) -> Option<Function<'ir>> {
        self.callee().as_function()
    }

    /// The name of the intrinsic that it calls, without the type suffix: `llvm.memcpy`.
    #[track_caller]
    pub fn intrinsic(self) -> Option<&'static str> {
        self.called_function()?.intrinsic()
    }

    /// The function type that it calls with.
    pub fn signature(self) -> Type<'ir> {
        // SAFETY: it is a call.
        unsafe { Type::from_raw(LLVMGetCalledFunctionType(self.raw())) }
    }

    /// The arguments.
    #[track_caller]
    pub fn arguments(self) -> Vec<Value<'ir>> {
        // SAFETY: it is a live call.
        let count = unsafe { LLVMGetNumArgOperands(self.live()) };
        self.operands().take(count as usize).collect()
    }

    /// An attribute on the call itself; see [`Function::attribute`].
    pub fn attribute(self, place: AttributePlace, name: &str) -> Option<String> {
        attribute(self.into(), place, name)
    }
}

impl<'ir> Compare<'ir> {
    /// The left side.
    #[track_caller]
    pub fn left(self) -> Value<'ir> {
        self.fixed(0)
    }

    /// The right side.
    #[track_caller]
    pub fn right(self) -> Value<'ir> {
        self.fixed(1)
    }

    /// The predicate of an `icmp`.
    pub fn int_predicate(self) -> Option<IntPredicate> {
        IntPredicate::from_name(self.operation_name()).filter(|_| self.opcode() == Opcode::ICmp)
    }

    /// The predicate of an `fcmp`.
    pub fn float_predicate(self) -> Option<FloatPredicate> {
        FloatPredicate::from_name(self.operation_name()).filter(|_| self.opcode() == Opcode::FCmp)
    }
}

impl<'ir> Phi<'ir> {
    /// Each value, with the block that it comes from.
    #[track_caller]
    pub fn incoming(self) -> Vec<(Value<'ir>, Block<'ir>)> {
        self.each_incoming().collect()
    }

    /// As `incoming`, without the copy. The phi must not be edited while this is iterated.
    #[track_caller]
    pub(crate) fn each_incoming(self) -> impl Iterator<Item = (Value<'ir>, Block<'ir>)> {
        // SAFETY: a phi has a block for each operand. Erasing a block requires that no phi names it.
        let from =
            move |index| unsafe { Block::from_block(LLVMGetIncomingBlock(self.raw(), index)) };
        self.operands().zip(0..).map(move |(value, index)| (value, from(index)))
    }

    /// The value that comes from `block`.
    #[track_caller]
    pub fn value_from(self, block: Block<'ir>) -> Option<Value<'ir>> {
        self.each_incoming().find(|&(_, from)| from == block).map(|(value, _)| value)
    }
}

impl<'ir> Branch<'ir> {
    /// The condition, unless it always goes one way. The first successor is taken if it holds.
    #[track_caller]
    pub fn condition(self) -> Option<Value<'ir>> {
        self.operand(1).map(|_| self.fixed(0))
    }
}

impl<'ir> Switch<'ir> {
    /// The value that it switches on.
    #[track_caller]
    pub fn condition(self) -> Value<'ir> {
        self.fixed(0)
    }

    /// Where it goes if no case matches.
    #[track_caller]
    pub fn default(self) -> Block<'ir> {
        Block(self.fixed(1))
    }

    /// Each case's value and block.
    #[track_caller]
    pub fn cases(self) -> Vec<(Constant<'ir>, Block<'ir>)> {
        let raw = self.live();
        // SAFETY: it is a live switch, and the shim pushes a constant and a block in turn.
        unsafe {
            let flat: Vec<LLVMValueRef> = ffi::list(|out| pw_switch_cases(raw, out));
            flat.chunks(2).map(|c| (Constant::from_raw(c[0]), Block::from_raw(c[1]))).collect()
        }
    }
}
