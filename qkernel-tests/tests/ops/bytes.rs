//! The 8-bit ops on every input, or pair of inputs, against plain arithmetic.

use qkernel_runtime::DType::{Bf16, Bool, F16, F32, F64, I8, I16, I32, U8, U16, U32};
use qkernel_runtime::ops::Rescale;
use qkernel_runtime::prelude::*;
use qkernel_tests::data::{Data, integer, same};
use qkernel_tests::dispatch::{Op, call_on};

use crate::policies::{clamped, rounded, saturated, variants};

const BINARY: [&str; 5] = ["add", "subtract", "multiply", "divide", "divide_or_zero"];
const PAIRS: usize = 256 * 256;
/// No table pays for 256 elements, and any that ever does pays for this many.
const TABLED: usize = (1 << 16) + 3;

#[derive(Clone, Copy, Debug)]
struct Params {
    dtype: DType,
    scale: f32,
    zero_code: u64,
}

/// Scales for an input, a second input and the output: with many ties, with none, and with a sign and a zero.
const SCALES: [[f32; 3]; 4] = [
    [0.25, 0.5, 0.5],
    [0.0371, 0.0213, 0.0437],
    [-0.7, 1e-3, 0.011],
    [1.0, 3.0, 0.0],
];

impl Params {
    fn each(from: DType, to: DType) -> impl Iterator<Item = [Self; 3]> {
        let one = |dtype, scale, zero_code| Self {
            dtype,
            scale,
            zero_code,
        };
        SCALES
            .into_iter()
            .map(move |[a, b, out]| [one(from, a, 121), one(from, b, 131), one(to, out, 77)])
    }

    fn on(self, codes: Data) -> Data {
        let scale = Data::from_fn(F32, &[], |_| self.scale.to_bits().into());
        codes.quantized(
            scale,
            Some(Data::from_fn(self.dtype, &[], |_| self.zero_code)),
            Granularity::PerTensor,
        )
    }

    fn zero(self) -> i128 {
        integer(self.dtype, self.zero_code)
    }

    fn load(self, code: u64) -> f32 {
        (integer(self.dtype, code) - self.zero()) as i32 as f32 * self.scale
    }

    fn store(self, op: &Op, value: f32) -> u64 {
        saturated(
            op,
            self.dtype,
            rounded(op, (value / self.scale).into()) + self.zero(),
        )
    }
}

fn blank(dtype: DType, len: usize) -> Data {
    Data::from_fn(dtype, &[len], |_| 0x5a)
}

fn assert_result(op: &Op, inputs: &[Data], output: &Data, expected: &Data) {
    for isa in Isa::available().unwrap() {
        let mut got = output.clone();
        call_on(op, Options::new().isa(isa), inputs, &mut got).unwrap();
        if got.bytes != expected.bytes {
            let wrong = got
                .codes()
                .zip(expected.codes())
                .enumerate()
                .find(|(_, (a, b))| !same(got.dtype, *a, *b));
            let (from, to, len) = (inputs[0].dtype, output.dtype, &output.shape);
            assert_eq!(
                wrong, None,
                "{op:?} on {isa}, {len:?} of {from} {:?} to {to}",
                inputs[0].quantization
            );
        }
    }
}

fn plain_or(params: Option<Params>, data: Data) -> Data {
    if let Some(params) = params {
        params.on(data)
    } else {
        data
    }
}

/// Each side is a dtype, and params if it is quantised.
fn assert_every_code(
    op: &Op,
    from: (DType, Option<Params>),
    to: (DType, Option<Params>),
    result: impl Fn(u64) -> u64,
) {
    let results: Vec<u64> = (0..256).map(result).collect();
    for len in [256, TABLED] {
        let x = plain_or(from.1, Data::from_fn(from.0, &[len], |index| index as u64));
        let expected = Data::from_fn(to.0, &[len], |index| results[index % 256]);
        assert_result(op, &[x], &plain_or(to.1, blank(to.0, len)), &expected);
    }
}

fn assert_every_pair(
    op: &Op,
    dtype: DType,
    params: Option<[Params; 3]>,
    result: impl Fn(u64, u64) -> u64,
) {
    let side = |index: usize, data| plain_or(params.map(|params| params[index]), data);
    let inputs = [0, 1].map(|which| {
        side(
            which,
            Data::from_fn(dtype, &[PAIRS], |index| index as u64 >> (8 * which)),
        )
    });
    let expected = Data::from_fn(dtype, &[PAIRS], |index| {
        result(index as u64 % 256, index as u64 / 256)
    });
    assert_result(op, &inputs, &side(2, blank(dtype, PAIRS)), &expected);
}

#[test]
fn plain_arithmetic() {
    for op in BINARY.into_iter().flat_map(variants) {
        let exact = |a: i128, b: i128| match op.name {
            "add" => a + b,
            "subtract" => a - b,
            "multiply" => a * b,
            _ if b == 0 => 0,
            // A quotient of bytes is either exact in `f64` or far from a tie.
            _ => rounded(&op, f64::from(a as i32) / f64::from(b as i32)),
        };
        for dtype in [U8, I8] {
            assert_every_pair(&op, dtype, None, |a, b| {
                clamped(&op, dtype, exact(integer(dtype, a), integer(dtype, b)))
            });
        }
        if !op.name.starts_with("divide") {
            assert_every_pair(&op, Bool, None, |a, b| {
                (exact((a != 0).into(), (b != 0).into()) != 0).into()
            });
        }
    }
}

#[test]
fn quantized_arithmetic() {
    for (index, op) in BINARY.into_iter().flat_map(variants).enumerate() {
        let real = |a: f32, b: f32| match op.name {
            "add" => a + b,
            "subtract" => a - b,
            "multiply" => a * b,
            "divide_or_zero" if b == 0.0 => 0.0,
            _ => a / b,
        };
        // Each variant takes the scales with ties, and one of the others in turn.
        let chosen = |dtype| Params::each(dtype, dtype).step_by(1 + index % 3).take(2);
        for params @ [a, b, out] in [U8, I8].into_iter().flat_map(chosen) {
            assert_every_pair(&op, a.dtype, Some(params), |x, y| {
                out.store(&op, real(a.load(x), b.load(y)))
            });
        }
    }
}

#[test]
fn plain_neg_and_abs() {
    for op in ["neg", "abs"].into_iter().flat_map(variants) {
        let exact = |x: i128| if op.name == "neg" { -x } else { x.abs() };
        assert_every_code(&op, (I8, None), (I8, None), |code| {
            clamped(&op, I8, exact(integer(I8, code)))
        });
    }
}

/// A function in `f64`, and how many steps of `f32` the op's may be from it.
type Reference = (&'static str, fn(f64) -> f64, i32);

#[test]
fn quantized_unary() {
    let references: [Reference; 12] = [
        ("neg", |x| -x, 0),
        ("abs", f64::abs, 0),
        ("round", f64::round_ties_even, 0),
        ("sqrt", f64::sqrt, 0),
        ("rsqrt", |x| 1.0 / x.sqrt(), 2),
        ("exp", f64::exp, 1),
        ("log", f64::ln, 1),
        ("sin", f64::sin, 2),
        ("cos", f64::cos, 2),
        ("tanh", f64::tanh, 3),
        ("sigmoid", |x| 1.0 / (1.0 + (-x).exp()), 3),
        ("erf", libm::erf, 3),
    ];
    for (name, function, steps) in references {
        for (op, dtype) in variants(name)
            .into_iter()
            .flat_map(|op| [(op, U8), (op, I8)])
        {
            for [x, _, out] in Params::each(dtype, dtype) {
                let mut first = out.on(blank(dtype, 256));
                call_on(
                    &op,
                    Options::new(),
                    &[x.on(Data::from_fn(dtype, &[256], |code| code as u64))],
                    &mut first,
                )
                .unwrap();
                // Where the function's error allows two codes, every path must still pick the same one.
                assert_every_code(&op, (dtype, Some(x)), (dtype, Some(out)), |code| {
                    let (value, chosen) = (x.load(code), u64::from(first.bytes[code as usize]));
                    let nearest = function(value.into()) as f32;
                    let near = |step| f32::from_bits(nearest.to_bits().saturating_add_signed(step));
                    match name {
                        "log" if value <= 0.0 => saturated(&op, dtype, i128::MIN),
                        "rsqrt" if value <= 0.0 => saturated(&op, dtype, i128::MAX),
                        _ if value != 0.0
                            && (-steps..=steps)
                                .any(|step| out.store(&op, near(step)) == chosen) =>
                        {
                            chosen
                        }
                        _ => out.store(&op, nearest),
                    }
                });
            }
        }
    }
}

#[test]
fn requantize() {
    for (from, to) in [U8, I8]
        .into_iter()
        .flat_map(|from| [U8, I8, U16, I16].map(|to| (from, to)))
    {
        for op in variants("requantize") {
            for [x, _, out] in Params::each(from, to) {
                assert_every_code(&op, (from, Some(x)), (to, Some(out)), |code| {
                    out.store(&op, x.load(code))
                });
            }
        }
    }
}

fn float_code(dtype: DType, value: f32) -> u64 {
    match dtype {
        F16 => f16::from_f32(value).to_bits().into(),
        Bf16 => bf16::from_f32(value).to_bits().into(),
        F32 => value.to_bits().into(),
        _ => f64::from(value).to_bits(),
    }
}

#[test]
fn plain_cast() {
    let targets = DType::ALL
        .iter()
        .filter(|to| to.is_integer() || [Bool, F16, Bf16, F32, F64].contains(to));
    for (from, to) in targets.flat_map(|&to| [(U8, to), (I8, to)]) {
        for op in variants("cast") {
            assert_every_code(&op, (from, None), (to, None), |code| match to {
                Bool => (code != 0).into(),
                _ if to.is_integer() => clamped(&op, to, integer(from, code)),
                _ => float_code(to, integer(from, code) as f32),
            });
        }
    }
}

#[test]
fn quantized_cast_and_dequantize() {
    for (name, targets) in [
        ("cast", &[F32, F16, I32, U32][..]),
        ("dequantize_linear", &[F32, F16, Bf16]),
    ] {
        for (op, &to) in variants(name)
            .into_iter()
            .flat_map(|op| targets.iter().map(move |to| (op, to)))
        {
            for [x, ..] in [U8, I8]
                .into_iter()
                .flat_map(|from| Params::each(from, from).take(3))
            {
                assert_every_code(&op, (x.dtype, Some(x)), (to, None), |code| {
                    match x.load(code) {
                        value if to.is_integer() => saturated(&op, to, rounded(&op, value.into())),
                        value => float_code(to, value),
                    }
                });
            }
        }
    }
}

#[test]
fn concat_rescales() {
    for [x, _, out] in [U8, I8]
        .into_iter()
        .flat_map(|dtype| Params::each(dtype, dtype))
    {
        let concat = |rescale| Op {
            axis: Some(0),
            rescale: Some(rescale),
            ..Op::named("concat")
        };
        let (op, from, to) = (
            concat(Rescale::Requantize),
            (x.dtype, Some(x)),
            (x.dtype, Some(out)),
        );
        assert_every_code(&op, from, to, |code| out.store(&op, x.load(code)));
        assert_every_code(&op, to, to, |code| code);

        let (op, factor) = (concat(Rescale::LiteRt), x.scale * (1.0 / out.scale));
        assert_every_code(&op, from, to, |code| {
            let value = integer(x.dtype, code) as f32 * factor + -x.zero() as f32 * factor;
            saturated(&op, x.dtype, i128::from(value.round() as i64) + out.zero())
        });
        assert_every_code(&op, to, to, |code| code);
    }
}
