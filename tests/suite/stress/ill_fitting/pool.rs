//! Random arguments: anything in the module, live or erased, and whatever its type.

use fastrand::Rng;
use passwright::{fact::Carrier, prelude::*};

pub struct Pool<'ir> {
    pub rng: Rng,
    module: Module<'ir>,
    /// The function's own values are drawn more often than the others.
    own: Vec<Value<'ir>>,
    all: Vec<Value<'ir>>,
    pub loops: Vec<Loop<'ir>>,
}

fn parts(function: Function<'_>) -> impl Iterator<Item = Value<'_>> {
    let arguments = function.arguments().into_iter().map(Value::from);
    let insts = function.insts().flat_map(|inst| inst.operands().chain([*inst]));
    arguments.chain(function.blocks().into_iter().map(Value::from)).chain(insts)
}

impl<'ir> Pool<'ir> {
    pub fn new(module: Module<'ir>, function: Option<Function<'ir>>, rng: Rng) -> Self {
        let mut all: Vec<Value<'ir>> = module.functions().into_iter().flat_map(parts).collect();
        all.extend(module.functions().into_iter().map(Value::from));
        all.extend(module.globals().into_iter().map(Value::from));
        all.extend(module.aliases().into_iter().map(Value::from));
        let own = function.map_or_else(|| all.clone(), |function| parts(function).collect());
        Self { rng, module, own, all, loops: Vec::new() }
    }

    pub fn add(&mut self, value: impl Into<Value<'ir>>) {
        let value = value.into();
        self.own.extend([value; 4]);
    }

    pub fn one<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn several<T>(&mut self, draw: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.u8(..4)).map(|_| draw(self)).collect()
    }

    pub fn find<T>(&mut self, narrow: impl Fn(Value<'ir>) -> Option<T>) -> Option<T> {
        let own: Vec<T> = self.own.iter().filter_map(|&value| narrow(value)).collect();
        if !own.is_empty() && self.rng.u8(..16) > 0 {
            return self.rng.choice(own);
        }
        self.rng.choice(Vec::from_iter(self.all.iter().filter_map(|&value| narrow(value))))
    }

    pub fn value(&mut self) -> Value<'ir> {
        self.find(Some).unwrap()
    }

    /// Mostly a value of this type, so that a call gets past its first check.
    pub fn like(&mut self, ty: Type<'ir>) -> Value<'ir> {
        let fitting = self.find(|value| (value.ty() == ty).then_some(value));
        fitting.filter(|_| self.rng.u8(..8) > 0).unwrap_or_else(|| self.value())
    }

    pub fn pointer(&mut self) -> Value<'ir> {
        self.like(self.module.types().ptr())
    }

    pub fn int(&mut self, bits: u32) -> Value<'ir> {
        self.like(self.module.types().int(bits))
    }

    pub fn inst(&mut self) -> Inst<'ir> {
        self.find(Value::as_inst).unwrap()
    }

    pub fn block(&mut self) -> Block<'ir> {
        self.find(Value::as_block).unwrap()
    }

    pub fn function(&mut self) -> Function<'ir> {
        self.rng.choice(self.module.functions()).unwrap()
    }

    pub fn number(&mut self) -> u32 {
        self.one(&[0, 0, 1, 1, 2, 3, 8, 64, 1 << 24, 1 << 31, u32::MAX])
    }

    pub fn text(&mut self) -> &'static str {
        const TEXTS: &str = "x  a\0b llvm.x pw.x dbg range prof tbaa llvm.loop nounwind noalias returned \
            immarg align dereferenceable memory byval swifterror naked add xchg fadd printf helper";
        self.rng.choice(Vec::from_iter(TEXTS.split(' '))).unwrap()
    }

    pub fn ty(&mut self) -> Type<'ir> {
        let t = self.module.types();
        match self.rng.u8(..18) {
            16 => t.packed_structure(&self.several(Self::ty)),
            17 => t.named_structure(self.text(), &self.several(Self::ty)),
            0 => self.ty().array(self.number().into()),
            1 => self.ty().vector(self.rng.u32(..4)),
            2 => t.structure(&self.several(Self::ty)),
            3 => self.ty().function(&self.several(Self::ty)),
            4 => self.ty().variadic_function(&[]),
            5 => t.int(self.one(&[0, 1, 7, 129, 300, u32::MAX])),
            6 => t.ptr_in(self.number()),
            7 => self.one(&[t.void(), t.f16(), t.f32(), t.f64(), t.f128()]),
            8 => self.find(Value::as_symbol).unwrap().value_type(),
            _ => self.value().ty(),
        }
    }

    pub fn constant(&mut self) -> Constant<'ir> {
        let t = self.module.types();
        match self.rng.u8(..19) {
            14 => self.ty().undef(),
            15 => self.ty().const_aggregate(&self.several(Self::constant)),
            16 => {
                let base = *self.find(Value::as_symbol).unwrap();
                base.const_gep(self.ty(), &self.several(|p| t.i32().const_int(p.number())))
            }
            17 => {
                use Opcode::*;
                let opcode =
                    self.one(&[Trunc, ZExt, PtrToInt, IntToPtr, BitCast, AddrSpaceCast, Add]);
                self.constant().const_cast(opcode, self.ty())
            }
            18 => {
                let (left, opcode) = (self.constant(), self.one(&[Opcode::Sub, Opcode::Mul]));
                left.const_binary(opcode, self.like(left.ty()).as_constant().unwrap_or(left))
            }
            0 => self.ty().zero(),
            1 => self.ty().poison(),
            2 => self.ty().const_int(self.rng.i128(..)),
            3 => self.ty().const_float(f64::NAN),
            4 => self.ty().const_array(&self.several(Self::constant)),
            5 => t.const_struct(&self.several(Self::constant)),
            6 => t.const_vector(&self.several(Self::constant)),
            7 => t.const_bytes(self.text()),
            _ => self.find(Value::as_constant).unwrap(),
        }
    }

    pub fn metadata(&mut self) -> Option<Metadata<'ir>> {
        let t = self.module.types();
        match self.rng.u8(..6) {
            0 => Some(t.metadata_string(self.text())),
            1 => Some(t.metadata_constant(self.constant())),
            2 => Some(t.metadata_tuple(&self.several(Self::metadata))),
            3 => self.inst().metadata(self.text()),
            _ => self.find(|value| match value.kind() {
                ValueKind::Metadata(metadata) => Some(metadata),
                _ => None,
            }),
        }
    }

    pub fn carrier(&mut self) -> Carrier<'ir> {
        let value = self.value();
        match (value.kind(), self.rng.choice(&self.loops).copied()) {
            (_, Some(of)) if self.rng.u8(..4) == 0 => of.into(),
            (ValueKind::Inst(inst), _) if self.rng.bool() => inst.slot(self.number()).into(),
            (ValueKind::Inst(inst), _) => inst.into(),
            (ValueKind::Block(block), _) => block.into(),
            (ValueKind::Argument(argument), _) => argument.into(),
            (ValueKind::Function(function), _) => function.into(),
            (ValueKind::Global(global), _) => global.into(),
            _ => self.module.into(),
        }
    }

    pub fn place(&mut self) -> AttributePlace {
        let parameter = AttributePlace::Parameter(self.number());
        self.one(&[AttributePlace::Function, AttributePlace::Return, parameter])
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Label(pub u32);

impl Fact for Label {
    const NAME: &str = "label";
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Claim;

impl Fact for Claim {
    const NAME: &str = "claim";
    const KIND: Kind = Kind::Claim;
}
