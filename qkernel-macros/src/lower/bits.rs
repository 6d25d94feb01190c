//! Work on the bits of numbers: bit casts, `count_ones`, and the codes of the narrow floats.

use super::value::Scalar;
use crate::dtype::{Class, DType, Format, Specials, power_of_two};
use crate::ir::{Constant, Graph, Id, Int, Op, Range, Round, Type};

/// The code of NaN in `f8e8m0`. Each other code is an exponent plus `BIAS`.
const NAN_CODE: i128 = 255;
const BIAS: i32 = 127;

pub fn is_exponent_only(dtype: DType) -> bool {
    matches!(dtype.class, Class::Mini(format) if format.specials == Specials::ExponentOnly)
}

/// The code of `value as dtype`, for a narrow float.
pub fn cast_to_code(graph: &mut Graph, value: Id, dtype: DType) -> Id {
    encode(
        graph,
        value,
        dtype,
        Round::NearestEven,
        is_exponent_only(dtype),
    )
}

/// The code that a narrow float stores for `value`. Only `f8e8m0` heeds `round`.
pub fn encode(graph: &mut Graph, value: Id, dtype: DType, round: Round, saturate: bool) -> Id {
    let value = graph.convert(value, graph[value].ty.max(Type::Int));
    if is_exponent_only(dtype) {
        return encode_exponent(graph, value, round, saturate);
    }
    // Only fp8 has a choice. Leaving the flag off elsewhere lets policies share their loops.
    let saturate = saturate && dtype.format().bits() == 8;
    graph.op(Op::Encode { dtype, saturate }, &[value])
}

/// Adding to a float's mantissa carries into its exponent just where it must round up. That fails
/// for the denormals of `f32`, so the low end is found by comparing.
fn encode_exponent(graph: &mut Graph, value: Id, round: Round, saturate: bool) -> Id {
    let value = float_that_rounds_alike(graph, value);
    let ty = graph[value].ty;
    let (mantissa_bits, bias) = if ty == Type::F32 {
        (23, 127)
    } else {
        (52, 1023)
    };
    // Under `test` and `fraction * 2^n`, a magnitude rounds to less than `2^n`.
    let (carry, test, fraction) = match round {
        Round::Up => ((1_i128 << mantissa_bits) - 1, Op::Le, 0.5),
        Round::Down | Round::TowardZero => (0, Op::Lt, 1.0),
        Round::NearestEven | Round::NearestAway => (1 << (mantissa_bits - 1), Op::Lt, 0.75),
    };
    let magnitude = graph.op(Op::Abs, &[value]);
    let rounds_below = |graph: &mut Graph, code: i32| {
        let bound = graph.float(ty, fraction * power_of_two(code - BIAS));
        graph.op(test.clone(), &[magnitude, bound])
    };

    let bits = graph.op(Op::Bits(ty), &[value]);
    let unsigned = graph.with(Op::And, bits, (1_i128 << (ty.bytes() * 8 - 1)) - 1);
    let carried = graph.with(Op::Add, unsigned, carry);
    let exponent = graph.with(Op::Shr, carried, mantissa_bits);
    let code = graph.with(Op::Sub, exponent, bias - BIAS);
    let highest = NAN_CODE - i128::from(saturate);
    let code = graph.op(Op::Clamp(Range::new(0, highest)), &[code]);

    let is_least = rounds_below(graph, 1);
    let least = graph.int(0);
    let code = graph.select(is_least, least, code);
    let nan = graph.int(NAN_CODE);
    let is_ordered = graph.op(Op::Eq, &[value, value]);
    let code = graph.select(is_ordered, code, nan);
    if saturate {
        return code;
    }
    let underflows = rounds_below(graph, 0);
    graph.select(underflows, nan, code)
}

/// A float with the same nearest powers of two as the number `value`. An integer that is too long
/// keeps its leading digits, and a last one that says whether any of the others was set.
fn float_that_rounds_alike(graph: &mut Graph, value: Id) -> Id {
    if graph[value].ty.is_float() {
        return value;
    }
    let greatest = graph.range(value).magnitude();
    if greatest <= 1 << f32::MANTISSA_DIGITS {
        return graph.convert(value, Type::F32);
    }
    let mut magnitude = graph.op(Op::Abs, &[value]);
    // Each cut leaves from 4 to 53 digits of the integers that it applies to.
    for dropped in [50, 100] {
        let least = 1_i128 << (dropped + 3);
        if greatest <= least as u128 {
            break;
        }
        let low = graph.with(Op::And, magnitude, (1_i128 << dropped) - 1);
        let sticky = graph.with(Op::Min, low, 1);
        let high = graph.with(Op::Shr, magnitude, dropped);
        let marked = graph.op(Op::Or, &[high, sticky]);
        let cut = graph.with(Op::Shl, marked, dropped);
        let is_short = graph.with(Op::Lt, magnitude, least);
        magnitude = graph.select(is_short, magnitude, cut);
    }
    graph.convert(magnitude, Type::F64)
}

/// The bits of `value as dtype`, for a float dtype. Every NaN gives the same.
pub fn to_bits(graph: &mut Graph, value: Scalar, dtype: DType) -> Id {
    let (ty, nan) = match dtype.class {
        Class::Mini(format) => return canonical_code(graph, value.id, dtype, format),
        Class::F64 => (Type::F64, 0x7ff8_0000_0000_0000),
        _ => (Type::F32, 0x7fc0_0000),
    };
    let float = value.convert(graph, ty);
    let bits = graph.op(Op::Bits(ty), &[float]);
    unless_nan(graph, float, bits, nan)
}

fn canonical_code(graph: &mut Graph, value: Id, dtype: DType, format: Format) -> Id {
    let code = cast_to_code(graph, value, dtype);
    let after_finite = i128::from(format.max_code() + 1);
    match format.specials {
        Specials::Ieee => {
            let quiet = after_finite | 1 << (format.mantissa_bits - 1);
            unless_nan(graph, value, code, quiet)
        }
        // An overflow is NaN too, with either sign.
        Specials::HighestIsNan => {
            let negative_nan = after_finite | 1 << format.magnitude_bits();
            let is_negative_nan = graph.with(Op::Eq, code, negative_nan);
            let nan = graph.int(after_finite);
            graph.select(is_negative_nan, nan, code)
        }
        Specials::NegativeZeroIsNan | Specials::None | Specials::ExponentOnly => code,
    }
}

fn unless_nan(graph: &mut Graph, value: Id, bits: Id, nan: i128) -> Id {
    if !graph[value].ty.is_float() || !graph.interval(value).nan {
        return bits;
    }
    let is_ordered = graph.op(Op::Eq, &[value, value]);
    let nan = graph.int(nan);
    graph.select(is_ordered, bits, nan)
}

/// The low bits of `integer` as the float `dtype`, loaded.
pub fn from_bits(graph: &mut Graph, integer: Id, dtype: DType) -> Id {
    let (bits, op) = match dtype.class {
        Class::Mini(format) => (format.bits(), Op::Decode(dtype)),
        Class::F64 => (64, Op::FromBits(Type::F64)),
        _ => (32, Op::FromBits(Type::F32)),
    };
    let signed = false;
    let low = graph.op(Op::Wrap { bits, signed }, &[integer]);
    graph.op(op, &[low])
}

/// The ones of an integer that is not negative.
pub fn count_ones(graph: &mut Graph, value: Id) -> Id {
    let bits = graph.range(value).hi.significant_bits();
    let count = match bits {
        ..=1 => return value,
        2..=4 => ones_of_nibble(graph, value),
        5..=8 => {
            let low = graph.with(Op::And, value, 15);
            let high = graph.with(Op::Shr, value, 4);
            let counts = [low, high].map(|nibble| ones_of_nibble(graph, nibble));
            graph.op(Op::Add, &counts)
        }
        _ => ones_of_bytes(graph, value, bits.div_ceil(8)),
    };
    graph.bounded(count, Range::new(0, bits.into()))
}

/// A table of 16 bytes is one shuffle.
fn ones_of_nibble(graph: &mut Graph, nibble: Id) -> Id {
    let counts = (0..16_u8).map(|index| Constant::Int(i128::from(index.count_ones()).into()));
    graph.add(Op::Lookup(counts.collect()), Type::Int, &[nibble])
}

/// Counts side by side in fields of 2, 4 and 8 bits, then adds the bytes. No field can overflow.
fn ones_of_bytes(graph: &mut Graph, value: Id, bytes: u32) -> Id {
    let masked = |graph: &mut Graph, value: Id, shift: u32, byte: u8| {
        let mask = u128::from_le_bytes([byte; 16]) >> (128 - 8 * bytes);
        let mask = graph.int(Int::new(false, mask));
        let shifted = graph.with(Op::Shr, value, shift);
        graph.op(Op::And, &[shifted, mask])
    };
    let mut fields = value;
    for (shift, byte) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
        let halves = [0, shift].map(|shift| masked(graph, fields, shift, byte));
        fields = graph.op(Op::Add, &halves);
    }
    for shift in [8, 16, 32, 64]
        .into_iter()
        .filter(|shift| *shift < 8 * bytes)
    {
        let upper = graph.with(Op::Shr, fields, shift);
        fields = graph.op(Op::Add, &[fields, upper]);
    }
    graph.with(Op::And, fields, 0xff)
}
