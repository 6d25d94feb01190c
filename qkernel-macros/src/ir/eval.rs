//! Evaluates one operation on constants.

use super::int::Int;
use super::op::{Fused, Op};
use super::range::Lane;
use super::round::Round;
use super::types::{Constant, Type};

/// `None` where only the runtime can give the result, or an integer outgrows 128 bits.
pub fn evaluate(op: &Op, ty: Type, args: &[Constant]) -> Option<Constant> {
    use Constant as C;
    match (op, args) {
        (Op::Reduce(_) | Op::Find | Op::Pick, _) => None,
        (Op::Select, &[C::Bool(condition), then, otherwise]) => {
            Some(if condition { then } else { otherwise })
        }
        (Op::Not, &[C::Bool(a)]) => Some(C::Bool(!a)),
        (Op::And, &[C::Bool(a), C::Bool(b)]) => Some(C::Bool(a & b)),
        (Op::Or, &[C::Bool(a), C::Bool(b)]) => Some(C::Bool(a | b)),
        (Op::Xor, &[C::Bool(a), C::Bool(b)]) => Some(C::Bool(a ^ b)),
        (Op::Convert, &[C::Bool(a)]) if ty == Type::Int => Some(C::Int(i128::from(a).into())),
        (Op::Convert, &[C::Bool(a)]) => Some(C::from_float(a.into())),
        (Op::RoundBy, &[C::Int(rounding), value]) => {
            let round = *Round::ALL.get(rounding.low_bits() as usize)?;
            float_unary(&Op::Round(round), ty, value.float()?)
        }
        (_, &[C::Int(a)]) => integer_unary(op, ty, a),
        (_, &[C::Int(a), C::Int(b)]) => integer_binary(op, a, b),
        (_, &[a]) => float_unary(op, ty, a.float()?),
        (_, &[a, b]) => float_binary(op, ty, a.float()?, b.float()?),
        (Op::MulAdd, &[a, b, c]) => {
            let a = a.float()?;
            let b = b.float()?;
            let c = c.float()?;
            let single = f64::from((a as f32).mul_add(b as f32, c as f32));
            Some(C::from_float(if ty == Type::F32 {
                single
            } else {
                a.mul_add(b, c)
            }))
        }
        _ => None,
    }
}

fn integer_unary(op: &Op, ty: Type, a: Int) -> Option<Constant> {
    Some(match op {
        Op::Neg => Constant::Int(-a),
        Op::Abs => Constant::Int(a.abs()),
        Op::Clamp(range) => Constant::Int(a.clamp(range.lo, range.hi)),
        Op::Wrap { bits, signed } => Constant::Int(a.wrap(*bits, *signed)),
        Op::Convert => Constant::from_float(a.to_float(ty == Type::F32)),
        // A constant does not keep the payload of a NaN.
        Op::FromBits(_) => {
            let value = match ty {
                Type::F32 => f32::from_bits(a.low_bits() as u32).into(),
                _ => f64::from_bits(a.low_bits() as u64),
            };
            (!value.is_nan()).then(|| Constant::from_float(value))?
        }
        Op::Lookup(table) => *table.get(usize::try_from(a.low_bits()).ok()?)?,
        Op::Decode(dtype) => Constant::from_float(dtype.format().decode(a.low_bits() as u32)),
        Op::Encode { .. } if a.magnitude() <= 1 << 53 => float_unary(op, ty, a.to_float(false))?,
        _ => return None,
    })
}

fn integer_binary(op: &Op, a: Int, b: Int) -> Option<Constant> {
    Some(Constant::Int(match op {
        Op::Eq => return Some(Constant::Bool(a == b)),
        Op::Lt => return Some(Constant::Bool(a < b)),
        Op::Le => return Some(Constant::Bool(a <= b)),
        Op::Add => a.checked_add(b)?,
        Op::Sub => a.checked_add(-b)?,
        Op::Mul => a.checked_mul(b)?,
        Op::Quotient(round) => a.divide(b, *round),
        Op::Rem => a.remainder(b),
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::And => a.bitwise(b, |a, b| a & b)?,
        Op::Or => a.bitwise(b, |a, b| a | b)?,
        Op::Xor => a.bitwise(b, |a, b| a ^ b)?,
        Op::Shl => a.checked_shl(b)?,
        Op::Shr => a.checked_shr(b)?,
        Op::Fused(fused, lane) => evaluate_fused(*fused, *lane, a, b)?,
        _ => return None,
    }))
}

fn evaluate_fused(fused: Fused, lane: Lane, a: Int, b: Int) -> Option<Int> {
    let saturate = |value: Int| value.clamp(lane.range().lo, lane.range().hi);
    match fused {
        Fused::AddSaturating => a.checked_add(b).map(saturate),
        Fused::SubSaturating => a.checked_add(-b).map(saturate),
        Fused::MulSaturating => a.checked_mul(b).map(saturate),
        Fused::MulHigh => a
            .checked_mul(b)?
            .checked_shr(i128::from(lane.bits()).into()),
        Fused::MulRound => a
            .checked_mul(b)?
            .checked_add((1 << 14).into())?
            .checked_shr(15.into()),
        Fused::Average => a
            .checked_add(b)?
            .checked_add(Int::ONE)?
            .checked_shr(Int::ONE),
    }
}

// An `f64` has over twice the digits of an `f32`, so computing in it and rounding again gives the
// `f32` result.
fn float_unary(op: &Op, ty: Type, a: f64) -> Option<Constant> {
    Some(Constant::from_float(ty.round(match op {
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Sqrt => a.sqrt(),
        Op::Round(round) => round.apply(a),
        Op::Convert => a,
        Op::Bits(from) if !a.is_nan() => {
            let bits = Constant::from_float(a).bits(*from);
            return Some(Constant::Int(i128::from(bits).into()));
        }
        Op::ToInt(round, range) => {
            return Some(Constant::Int(
                Int::from_float(round.apply(a)).clamp(range.lo, range.hi),
            ));
        }
        Op::Encode { dtype, .. } => {
            return Some(Constant::Int(
                i128::from(dtype.format().encode_finite(a)?).into(),
            ));
        }
        _ => return None,
    })))
}

fn float_binary(op: &Op, ty: Type, a: f64, b: f64) -> Option<Constant> {
    let pick = |first: bool| if first { a } else { b };
    Some(Constant::from_float(ty.round(match op {
        Op::Eq => return Some(Constant::Bool(a == b)),
        Op::Lt => return Some(Constant::Bool(a < b)),
        Op::Le => return Some(Constant::Bool(a <= b)),
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Rem => a % b,
        Op::Min => pick(b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_lt())),
        Op::Max => pick(b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_gt())),
        Op::Lesser => pick(a < b),
        Op::Greater => pick(a > b),
        Op::CopySign => a.copysign(if b.is_nan() { 1.0 } else { b }),
        _ => return None,
    })))
}
