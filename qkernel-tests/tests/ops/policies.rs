//! Every policy, and what it does to a value in plain arithmetic.

use qkernel_runtime::prelude::*;
use qkernel_tests::dispatch::Op;

pub const ROUNDS: [Round; 5] = [
    Round::NearestEven,
    Round::NearestAway,
    Round::TowardZero,
    Round::Down,
    Round::Up,
];
/// The second range has a loop of its own in `quantize_linear`, and the third cuts nothing.
pub const CLAMPS: [Clamp; 5] = [
    Clamp::Saturate,
    Clamp::Wrap,
    Clamp::Range { min: 1, max: 100 },
    Clamp::Range {
        min: -127,
        max: 127,
    },
    Clamp::Range {
        min: i128::MIN,
        max: i128::MAX,
    },
];

/// The op with each choice of the `round` and `clamp` policies that it takes.
pub fn variants(name: &'static str) -> Vec<Op<'static>> {
    let (rounds, clamps) = match name {
        "dequantize_linear" | "dynamic_quantize_linear" | "requantize_fixed" | "concat" => {
            (false, false)
        }
        "add" | "subtract" | "multiply" => (false, true),
        "divide" | "divide_or_zero" | "neg" | "abs" | "cast" | "quantize_linear" => (true, true),
        _ => (true, false),
    };
    let rounds = if rounds {
        ROUNDS.map(Some).to_vec()
    } else {
        vec![None]
    };
    let clamps = if clamps {
        CLAMPS.map(Some).to_vec()
    } else {
        vec![None]
    };
    rounds
        .iter()
        .flat_map(|&round| {
            clamps.iter().map(move |&clamp| Op {
                round,
                clamp,
                ..Op::named(name)
            })
        })
        .collect()
}

/// NaN gives 0.
pub fn rounded(op: &Op, value: f64) -> i128 {
    let whole = match op.round.unwrap_or(Round::NearestEven) {
        Round::NearestEven => value.round_ties_even(),
        Round::NearestAway => value.round(),
        Round::TowardZero => value.trunc(),
        Round::Down => value.floor(),
        _ => value.ceil(),
    };
    (whole as i64).into()
}

/// The code for a whole number that came from a float, and so never wraps.
pub fn saturated(op: &Op, dtype: DType, value: i128) -> u64 {
    let (least, greatest) = dtype.integer_range().unwrap();
    let value = if let Some(Clamp::Range { min, max }) = op.clamp {
        value.clamp(min, max)
    } else {
        value
    };
    low_bits(dtype, value.clamp(least, greatest))
}

/// The code for an integer result.
pub fn clamped(op: &Op, dtype: DType, value: i128) -> u64 {
    if op.clamp == Some(Clamp::Wrap) {
        low_bits(dtype, value)
    } else {
        saturated(op, dtype, value)
    }
}

fn low_bits(dtype: DType, value: i128) -> u64 {
    value as u64 & u64::MAX >> (64 - dtype.bits())
}
