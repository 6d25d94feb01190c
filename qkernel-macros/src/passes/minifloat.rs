//! Expands narrow-float conversions into bit operations, leaving only those between `f16` and
//! `f32`.

use crate::dtype::{BF16, DType, F16, Format, Specials, power_of_two};
use crate::ir::{Constant, Graph, Id, Op, Program, Range, Type};

const F32_MANTISSA_BITS: u32 = 23;
const F32_BIAS: i32 = 127;
const F32_EXPONENT: u32 = 0x7f80_0000;
const F32_NAN: i128 = 0x7fc0_0000;

pub fn run(program: &Program) -> Program {
    program.rewrite(|graph, id| match (&graph[id].op, &graph[id].args[..]) {
        (&Op::Decode(dtype), &[code]) if dtype != F16 => Some(decode(graph, code, dtype)),
        (&Op::Encode { dtype, saturate }, &[value]) => {
            let value = to_f32_without_double_rounding(graph, value, dtype);
            Some(match dtype {
                F16 => graph.op(Op::Encode { dtype, saturate }, &[value]),
                BF16 => encode_bf16(graph, value),
                _ => encode_small(graph, value, dtype.format(), saturate),
            })
        }
        _ => None,
    })
}

/// Whether a format is decoded by bit operations, and not looked up. Those know the high bits of an
/// `f16` or an `f32`, and bytes with one code or one magnitude for NaN.
fn has_formula(format: Format) -> bool {
    let has_f16_exponent = format.exponent_bits == F16.format().exponent_bits;
    match format.specials {
        Specials::Ieee => has_f16_exponent || format.bits() > 8,
        Specials::None => false,
        _ => format.bits() == 8,
    }
}

fn decode(graph: &mut Graph, code: Id, dtype: DType) -> Id {
    let format = dtype.format();
    if !has_formula(format) {
        let values = (0..1 << format.bits()).map(|code| Constant::from_float(format.decode(code)));
        return graph.add(Op::Lookup(values.collect()), Type::F32, &[code]);
    }
    let in_place =
        |graph: &mut Graph| graph.with(Op::Shl, code, F32_MANTISSA_BITS - format.mantissa_bits);
    let bits = match format.specials {
        _ if dtype == BF16 => in_place(graph),
        Specials::ExponentOnly => {
            let bits = in_place(graph);
            // The least value, 2^-127, is denormal.
            let bits = graph.with(Op::Max, bits, 1 << (F32_MANTISSA_BITS - 1));
            replace_nan(graph, code, format, bits, F32_NAN)
        }
        _ if format.max() * power_of_two(format.bias - F16.format().bias) <= F16.format().max() => {
            return decode_through_f16(graph, code, format);
        }
        _ => decode_directly(graph, code, format),
    };
    graph.op(Op::FromBits(Type::F32), &[bits])
}

/// Moves the fields to their places in an `f16`, whose conversion takes care of denormals, and
/// corrects the bias.
fn decode_through_f16(graph: &mut Graph, code: Id, format: Format) -> Id {
    let mut half = graph.with(Op::Shl, code, 8);
    if format.specials != Specials::Ieee {
        let gap = F16.format().exponent_bits - format.exponent_bits;
        let signed = graph.op(
            Op::Wrap {
                bits: 16,
                signed: true,
            },
            &[half],
        );
        let spread = graph.with(Op::Shr, signed, gap);
        let fields = graph.with(Op::And, spread, 0x8000 | (0x7fff >> gap));
        half = replace_nan(graph, code, format, fields, 0x7e00);
    }
    let value = graph.op(Op::Decode(F16), &[half]);
    let rebias = graph.float(Type::F32, power_of_two(F16.format().bias - format.bias));
    graph.op(Op::Mul, &[value, rebias])
}

fn decode_directly(graph: &mut Graph, code: Id, format: Format) -> Id {
    let magnitude = graph.with(Op::And, code, 0x7f);
    let fields = graph.with(Op::Shl, magnitude, F32_MANTISSA_BITS - format.mantissa_bits);
    let normal = graph.with(
        Op::Add,
        fields,
        (F32_BIAS - format.bias) << F32_MANTISSA_BITS,
    );
    let steps = [
        graph.convert(magnitude, Type::F32),
        graph.float(Type::F32, format.magnitude(1)),
    ];
    let denormal = graph.op(Op::Mul, &steps);
    let denormal = graph.op(Op::Bits(Type::F32), &[denormal]);
    let is_denormal = graph.with(Op::Lt, magnitude, 1 << format.mantissa_bits);
    let unsigned = graph.select(is_denormal, denormal, normal);
    let sign = graph.with(Op::And, code, 0x80);
    let sign = graph.with(Op::Shl, sign, 24);
    let bits = graph.op(Op::Or, &[unsigned, sign]);
    replace_nan(graph, code, format, bits, F32_NAN)
}

/// `nan` where the 8-bit `code` is the format's NaN, else `bits`.
fn replace_nan(graph: &mut Graph, code: Id, format: Format, bits: Id, nan: i128) -> Id {
    let tested = if format.specials == Specials::HighestIsNan {
        graph.with(Op::And, code, 0x7f)
    } else {
        code
    };
    let is_nan = graph.with(Op::Eq, tested, format.max_code() + 1);
    let nan = graph.int(nan);
    graph.select(is_nan, nan, bits)
}

/// An `f32` that rounds to `dtype` as `value` does: where digits are dropped, the last one kept is
/// made odd.
fn to_f32_without_double_rounding(graph: &mut Graph, value: Id, dtype: DType) -> Id {
    let wide = match graph[value].ty {
        Type::F32 => return value,
        Type::F64 => value,
        // An integer that `f32` has to round overflows the format either way.
        _ if dtype.format().max() < power_of_two(24)
            || graph.range(value).magnitude() <= 1 << 24 =>
        {
            return graph.convert(value, Type::F32);
        }
        _ => integer_to_odd_f64(graph, value),
    };
    let nearest = graph.convert(wide, Type::F32);
    let back = graph.convert(nearest, Type::F64);
    let magnitudes = [graph.op(Op::Abs, &[wide]), graph.op(Op::Abs, &[back])];
    let exact = graph.op(Op::Eq, &[back, wide]);
    let overshot = graph.op(Op::Lt, &magnitudes);
    let operands = [
        graph.op(Op::Bits(Type::F32), &[nearest]),
        graph.convert(overshot, Type::Int),
    ];
    let truncated = graph.op(Op::Sub, &operands);
    let odd = graph.with(Op::Or, truncated, 1);
    let bits = graph.select(exact, truncated, odd);
    graph.op(Op::FromBits(Type::F32), &[bits])
}

fn integer_to_odd_f64(graph: &mut Graph, value: Id) -> Id {
    const EXACT: i128 = 1 << 53;
    const DROPPED: i128 = (1 << 11) - 1;
    let range = graph.range(value);
    if range.magnitude() <= EXACT as u128 {
        return graph.convert(value, Type::F64);
    }
    let Some(lane) = range.lane().filter(|lane| lane.bytes == 8) else {
        // No lane holds it, so the reference runs instead of anything built here.
        return graph.convert(value, Type::F64);
    };
    let low = graph.with(Op::And, value, DROPPED);
    let sticky = graph.with(Op::Add, low, DROPPED);
    let marked = graph.op(Op::Or, &[value, sticky]);
    let odd = graph.with(Op::And, marked, !DROPPED);
    let odd = graph.bounded(odd, lane.range());
    let magnitude = graph.op(Op::Abs, &[value]);
    let is_exact = graph.with(Op::Lt, magnitude, EXACT);
    let representable = graph.select(is_exact, value, odd);
    graph.convert(representable, Type::F64)
}

fn encode_bf16(graph: &mut Graph, value: Id) -> Id {
    let bits = graph.op(Op::Bits(Type::F32), &[value]);
    let kept = graph.with(Op::Shr, bits, 16);
    let odd = graph.with(Op::And, kept, 1);
    let biased = graph.with(Op::Add, bits, 0x7fff);
    let sum = graph.op(Op::Add, &[biased, odd]);
    // Only a NaN can carry out of 32 bits.
    let sum = graph.with(Op::And, sum, u32::MAX);
    let code = graph.with(Op::Shr, sum, 16);
    let ordered = graph.op(Op::Eq, &[value, value]);
    let nan = graph.int(F32_NAN >> 16);
    graph.select(ordered, code, nan)
}

/// Adding a power of two whose last digit is worth one step of the format makes the hardware round.
fn encode_small(graph: &mut Graph, value: Id, format: Format, saturate: bool) -> Id {
    // The code after the largest is the format's infinity, or else its NaN.
    let last_code = format.max_code() + u32::from(!saturate && format.specials != Specials::None);
    let capped = [
        graph.op(Op::Abs, &[value]),
        graph.float(Type::F32, format.magnitude(last_code)),
    ];
    let capped = graph.op(Op::Lesser, &capped);
    let dropped_bits = F32_MANTISSA_BITS - format.mantissa_bits;
    let least_exponent = (F32_BIAS + 1 - format.bias) << F32_MANTISSA_BITS;

    let bits = graph.op(Op::Bits(Type::F32), &[capped]);
    let exponent = graph.with(Op::And, bits, F32_EXPONENT);
    let exponent = graph.with(Op::Max, exponent, least_exponent);
    let adder_bits = graph.with(Op::Add, exponent, dropped_bits << F32_MANTISSA_BITS);
    let adder = graph.op(Op::FromBits(Type::F32), &[adder_bits]);
    let sum = graph.op(Op::Add, &[capped, adder]);
    let sum = graph.op(Op::Bits(Type::F32), &[sum]);
    let steps = graph.op(Op::Sub, &[sum, adder_bits]);
    let binades = graph.with(Op::Sub, exponent, least_exponent);
    let binades = graph.with(Op::Shr, binades, dropped_bits);
    let magnitude = graph.op(Op::Add, &[steps, binades]);
    let magnitude = graph.bounded(magnitude, Range::new(0, last_code.into()));

    let ordered = graph.op(Op::Eq, &[value, value]);
    let bits = graph.op(Op::Bits(Type::F32), &[value]);
    let sign = graph.with(Op::Shr, bits, 31 - format.magnitude_bits());
    let mut sign = graph.with(Op::And, sign, 1 << format.magnitude_bits());
    let zero = graph.int(0);
    if format.specials == Specials::NegativeZeroIsNan {
        let is_zero = graph.op(Op::Eq, &[magnitude, zero]);
        sign = graph.select(is_zero, zero, sign);
    }
    let code = graph.op(Op::Or, &[magnitude, sign]);
    let nan = graph.int(match format.specials {
        Specials::None => 0,
        Specials::NegativeZeroIsNan => 0x80,
        _ => 0x7f,
    });
    graph.select(ordered, code, nan)
}
