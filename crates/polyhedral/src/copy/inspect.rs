//! Questions about passwright's handles that this crate asks often.

use passwright::ir::*;
use rustc_hash::FxHashSet;

/// The identity of a value, which outlasts its handle. It is only compared, and never followed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(usize);

impl<'ir, V: Into<Value<'ir>>> From<V> for Id {
    fn from(value: V) -> Self {
        Self(value.into().as_raw().addr())
    }
}

/// As LLVM's `Operator` does, these treat a constant expression as they treat an instruction.
pub trait InspectValue<'ir>: Copy {
    fn operator(self) -> Option<Opcode>;
    fn is(self, opcode: Opcode) -> bool;
    /// The operands of an instruction or a constant.
    fn inputs(self) -> Vec<Value<'ir>>;
    /// An operand that the value is known to have.
    fn input(self, index: u32) -> Value<'ir>;
    /// The value of an integer constant of at most 64 bits.
    fn as_i64(self) -> Option<i64>;
    /// The address that a load or store accesses.
    fn accessed(self) -> Option<Value<'ir>>;
    fn call(self) -> Option<Call<'ir>>;
    /// The function that a call names, if it is called with its own type.
    fn direct_callee(self) -> Option<Function<'ir>>;
}

impl<'ir> InspectValue<'ir> for Value<'ir> {
    fn operator(self) -> Option<Opcode> {
        self.as_inst().map(Inst::opcode).or_else(|| self.as_constant()?.expression_opcode())
    }

    fn is(self, opcode: Opcode) -> bool {
        self.operator() == Some(opcode)
    }

    fn inputs(self) -> Vec<Self> {
        match self.as_inst() {
            Some(inst) => inst.operands().collect(),
            None => self.as_constant().map(Constant::parts).unwrap_or_default(),
        }
    }

    fn input(self, index: u32) -> Self {
        let of_inst = self.as_inst().and_then(|inst| inst.operand(index));
        of_inst.unwrap_or_else(|| self.inputs()[index as usize])
    }

    fn as_i64(self) -> Option<i64> {
        self.ty().machine_bits().and(self.as_int()).map(|value| value as i64)
    }

    fn accessed(self) -> Option<Self> {
        self.as_inst()
            .filter(|inst| matches!(inst.opcode(), Opcode::Load | Opcode::Store))?
            .address()
    }

    fn call(self) -> Option<Call<'ir>> {
        self.as_inst()?.as_call()
    }

    fn direct_callee(self) -> Option<Function<'ir>> {
        let call = self.call()?;
        call.called_function().filter(|callee| callee.value_type() == call.signature())
    }
}

pub trait InspectType: Copy {
    /// The width of an integer type of at most 64 bits.
    fn machine_bits(self) -> Option<u32>;
    /// The element type and length of an array type.
    fn as_array(self) -> Option<(Self, u64)>;
    fn contains_array(self) -> bool;
}

impl InspectType for Type<'_> {
    fn machine_bits(self) -> Option<u32> {
        self.int_bits().filter(|&bits| bits <= 64)
    }

    fn as_array(self) -> Option<(Self, u64)> {
        let TypeKind::Array { element, length } = self.kind() else { return None };
        Some((element, length))
    }

    fn contains_array(self) -> bool {
        match self.kind() {
            TypeKind::Array { .. } => true,
            TypeKind::Struct { fields, .. } => fields.into_iter().any(Self::contains_array),
            _ => false,
        }
    }
}

/// The pointers into whose objects `value` points, if it only offsets or chooses among them.
pub fn sources(value: Value<'_>) -> Option<Vec<Value<'_>>> {
    match value.operator().filter(|_| value.ty().is_pointer())? {
        Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Freeze => {
            Some(vec![value.input(0)])
        }
        Opcode::Select => Some(vec![value.input(1), value.input(2)]),
        Opcode::Phi => Some(value.inputs()),
        _ => None,
    }
}

/// The pointers that `value` offsets or chooses among, and that do neither themselves.
pub fn bases(value: Value<'_>) -> Vec<Value<'_>> {
    let mut pending = Vec::from_iter(value.ty().is_pointer().then_some(value));
    let (mut seen, mut bases) = (FxHashSet::default(), Vec::new());
    while let Some(pointer) = pending.pop() {
        if seen.insert(pointer) {
            match sources(pointer) {
                Some(sources) => pending.extend(sources),
                None => bases.push(pointer),
            }
        }
    }
    bases
}

pub fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

pub fn compare(predicate: IntPredicate, a: u64, b: u64, width: u32) -> bool {
    use IntPredicate::*;
    let (x, y) = (signed(a, width), signed(b, width));
    match predicate {
        Eq => a == b,
        Ne => a != b,
        Ugt => a > b,
        Uge => a >= b,
        Ult => a < b,
        Ule => a <= b,
        Sgt => x > y,
        Sge => x >= y,
        Slt => x < y,
        Sle => x <= y,
    }
}
