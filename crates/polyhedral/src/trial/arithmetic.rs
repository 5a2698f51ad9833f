//! Operations on known numbers. Each gives `None` unless every target computes the same.

use passwright::ir::{FloatPredicate, IntPredicate, Opcode};

use crate::copy::{compare, signed};

/// An operation whose operands have `from` bits, and whose result has `to` bits.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub kind: Kind,
    pub from: u32,
    pub to: u32,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Plain(Opcode),
    Compare(IntPredicate),
    CompareFloats(FloatPredicate),
    /// The first operand if it compares so with the second, and else the second.
    Choose(IntPredicate),
    Absolute,
    AbsoluteFloat,
    MultiplyAdd,
}

/// A target may flush a subnormal number to zero, and chooses the bits of a NaN.
fn float(bits: u64, width: u32) -> Option<f64> {
    let single = f32::from_bits(bits as u32);
    let number = if width == 32 { single.into() } else { f64::from_bits(bits) };
    let is_subnormal = if width == 32 { single.is_subnormal() } else { number.is_subnormal() };
    (!number.is_nan() && !is_subnormal).then_some(number)
}

impl Arithmetic {
    /// Rounding a sum, product or quotient of two floats to a double first changes nothing.
    fn rounded(self, number: f64) -> Option<u64> {
        let bits = if self.to == 32 { (number as f32).to_bits().into() } else { number.to_bits() };
        float(bits, self.to).map(|_| bits)
    }

    pub fn apply(self, [a, b, c]: [u64; 3]) -> Option<u64> {
        let (x, y) = (signed(a, self.from), signed(b, self.from));
        let real = |bits: u64| float(bits, self.from);
        let bits = match self.kind {
            Kind::Plain(opcode) => self.plain(opcode, a, b, x, y)?,
            Kind::Compare(predicate) => compare(predicate, a, b, self.from).into(),
            Kind::Choose(predicate) if compare(predicate, a, b, self.from) => a,
            Kind::Choose(_) => b,
            Kind::Absolute => x.unsigned_abs(),
            Kind::AbsoluteFloat => self.rounded(real(a)?.abs())?,
            Kind::CompareFloats(predicate) => {
                use FloatPredicate::*;
                let (a, b) = (real(a)?, real(b)?);
                u64::from(match predicate {
                    False | Uno => false,
                    True | Ord => true,
                    Oeq | Ueq => a == b,
                    One | Une => a != b,
                    Ogt | Ugt => a > b,
                    Oge | Uge => a >= b,
                    Olt | Ult => a < b,
                    Ole | Ule => a <= b,
                })
            }
            // The target chooses whether to round the product.
            Kind::MultiplyAdd => {
                let (a, b, c) = (real(a)?, real(b)?, real(c)?);
                let fused = match self.to {
                    32 => (a as f32).mul_add(b as f32, c as f32).into(),
                    _ => a.mul_add(b, c),
                };
                let stepwise = self.rounded(real(self.rounded(a * b)?)? + c);
                stepwise.filter(|_| stepwise == self.rounded(fused))?
            }
        };
        Some(bits & u64::MAX >> (64 - self.to))
    }

    fn plain(self, opcode: Opcode, a: u64, b: u64, x: i64, y: i64) -> Option<u64> {
        use Opcode::*;
        let shift = || (b < self.from.into()).then_some(b);
        let real = |bits: u64| float(bits, self.from);
        let whole = |least: f64, beyond: f64| {
            real(a).map(f64::trunc).filter(|it| (least..beyond).contains(it))
        };
        let half = || 2f64.powi(self.to as i32 - 1);
        Some(match opcode {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            UDiv => a.checked_div(b)?,
            URem => a.checked_rem(b)?,
            SDiv => x.checked_div(y)? as u64,
            SRem => x.checked_rem(y)? as u64,
            Shl => a << shift()?,
            LShr => a >> shift()?,
            AShr => (x >> shift()?) as u64,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Trunc | ZExt => a,
            SExt => x as u64,
            FAdd => self.rounded(real(a)? + real(b)?)?,
            FSub => self.rounded(real(a)? - real(b)?)?,
            FMul => self.rounded(real(a)? * real(b)?)?,
            FDiv => self.rounded(real(a)? / real(b)?)?,
            FNeg => self.rounded(-real(a)?)?,
            FpExt | FpTrunc => self.rounded(real(a)?)?,
            SiToFp if x.unsigned_abs() < 1 << 53 => self.rounded(x as f64)?,
            UiToFp if a < 1 << 53 => self.rounded(a as f64)?,
            FpToSi => whole(-half(), half())? as i64 as u64,
            FpToUi => whole(0.0, 2.0 * half())? as u64,
            _ => return None,
        })
    }
}
