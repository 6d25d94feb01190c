//! Every declared combination of every op is accepted, and stores what scalar code does on contiguous operands:
//! on each instruction set, when strided, and in place.

use qkernel_runtime::DType::*;
use qkernel_runtime::ops::{FixedRounding, Rescale};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::{Data, Random, integer, read_code, same};
use qkernel_tests::dispatch::{Op, Operand, Source, call_on, view_params};

use crate::policies::{saturated, variants};

const SHAPE: [usize; 2] = [3, 67];
const LEN: usize = SHAPE[0] * SHAPE[1];
const FLOATS: [DType; 4] = [F16, Bf16, F32, F64];
const REALS: [DType; 3] = [F32, F16, Bf16];
const SCALES: [DType; 4] = [F32, F16, Bf16, F8E8M0];
const CODES: [DType; 13] = [
    U8, I8, U16, I16, U4, I4, U2, I2, F8E4M3Fn, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, F4E2M1,
];

fn float_code(dtype: DType, value: f32) -> Option<u64> {
    match dtype {
        F16 => Some(f16::from_f32(value).to_bits().into()),
        Bf16 => Some(bf16::from_f32(value).to_bits().into()),
        F32 => Some(value.to_bits().into()),
        F64 => Some(f64::from(value).to_bits()),
        _ => None,
    }
}

/// Any bits, the extremes, and small values with many ties.
fn plain(random: &mut Random, dtype: DType) -> Data {
    let top = 1 << (dtype.bits() - 1);
    Data::from_fn(dtype, &SHAPE, |_| {
        match (random.below(6), random.below(600) as i64 - 300) {
            (0 | 1, _) => random.bits(),
            (2, _) => random.pick(&[0, 1, top - 1, top, u64::MAX]),
            (3, _) => float_code(
                dtype,
                random.pick(&[f32::INFINITY, -1e10, 2_147_483_648.0, 65_520.0]),
            )
            .unwrap_or(2),
            (_, small) => float_code(dtype, small as f32 / 4.0).unwrap_or(small as u64),
        }
    })
}

fn quantized(random: &mut Random, dtype: DType, scale: DType) -> Data {
    let (granularity, shape): (_, &[usize]) = match random.below(4) {
        0 => (Granularity::PerAxis { axis: 0 }, &SHAPE[..1]),
        1 => (Granularity::PerAxis { axis: -1 }, &SHAPE[1..]),
        2 => (Granularity::PerBlock { axis: 1, size: 32 }, &[SHAPE[0], 3]),
        _ => (Granularity::PerTensor, &[]),
    };
    let scale = Data::from_fn(scale, shape, |_| {
        float_code(scale, random.pick(&[0.5, 1.0, 0.037, 7.0, -0.3, 1e-3]))
            .unwrap_or(124 + random.below(6) as u64)
    });
    let zero_point = Data::from_fn(dtype, shape, |_| {
        if dtype.is_integer() { random.bits() } else { 0 }
    });
    plain(random, dtype).quantized(scale, Some(zero_point), granularity)
}

/// Where element `index` lies when the tensor is transposed, reversed and spaced out.
fn scattered_position(index: usize) -> usize {
    2 * LEN - 1 - 2 * (index / SHAPE[1] + index % SHAPE[1] * SHAPE[0])
}

const SCATTERED_STRIDES: [isize; 2] = [-2, -2 * SHAPE[0] as isize];

fn scattered(data: &Data) -> Vec<u8> {
    let mut codes = vec![0; 2 * LEN];
    data.codes()
        .enumerate()
        .for_each(|(index, code)| codes[scattered_position(index)] = code);
    Data::from_fn(data.dtype, &[2 * LEN], |position| codes[position]).bytes
}

fn run_scattered(op: &Op, options: Options, inputs: &[Data], output: &Data) -> Data {
    let (buffers, mut bytes) = (
        inputs.iter().map(scattered).collect::<Vec<_>>(),
        scattered(output),
    );
    let offset = scattered_position(0);
    let sources = inputs.iter().zip(&buffers).map(|(input, bytes)| Source {
        view: Some(
            View::from_bytes_strided_dyn(input.dtype, bytes, &SHAPE, &SCATTERED_STRIDES, offset)
                .unwrap(),
        ),
        params: view_params(input.quantization.as_deref()).unwrap(),
    });
    let view = ViewMut::from_bytes_strided_dyn(
        output.dtype,
        &mut bytes,
        &SHAPE,
        &SCATTERED_STRIDES,
        offset,
    )
    .unwrap();
    let target = Operand {
        view,
        params: view_params(output.quantization.as_deref()).unwrap(),
    };
    op.call(options, &sources.collect::<Vec<_>>(), target)
        .unwrap();
    assert!(
        (0..LEN).all(|gap| read_code(output.dtype, &bytes, 2 * gap) == 0),
        "{op:?} wrote between elements"
    );
    Data::from_fn(output.dtype, &SHAPE, |index| {
        read_code(output.dtype, &bytes, scattered_position(index))
    })
}

fn run_in_place(op: &Op, options: Options, inputs: &[Data], output: &Data) -> Data {
    let mut result = inputs[0].clone();
    let sources = inputs.iter().enumerate().map(|(index, input)| Source {
        view: (index > 0).then(|| input.view().unwrap()),
        params: view_params(input.quantization.as_deref()).unwrap(),
    });
    let target = Operand {
        view: result.view_mut().unwrap(),
        params: view_params(output.quantization.as_deref()).unwrap(),
    };
    op.call(options, &sources.collect::<Vec<_>>(), target)
        .unwrap();
    result
}

fn run(op: &Op, options: Options, inputs: &[Data], output: &Data) -> Data {
    let mut result = output.clone();
    call_on(op, options, inputs, &mut result).unwrap_or_else(|error| panic!("{op:?}: {error}"));
    result
}

fn assert_all_agree(op: &Op, inputs: &[Data], output: &Data) {
    let (scalar, dtype) = (Options::new().isa(Isa::Scalar), output.dtype);
    let mut expected = run(op, scalar, inputs, output);
    if matches!(op.clamp, Some(Clamp::Range { .. })) && dtype.is_integer() {
        let whole: Vec<u64> = run(
            &Op {
                clamp: Some(Clamp::Saturate),
                ..*op
            },
            scalar,
            inputs,
            output,
        )
        .codes()
        .collect();
        expected = Data::from_fn(dtype, &SHAPE, |index| {
            saturated(op, dtype, integer(dtype, whole[index]))
        });
    }
    let works_in_place =
        inputs[0].dtype == dtype && !matches!(op.name, "concat" | "requantize_fixed");
    for isa in Isa::available().unwrap() {
        let compare = |how: &str, got: Data| {
            let wrong = got
                .codes()
                .zip(expected.codes())
                .enumerate()
                .find(|(_, (a, b))| !same(dtype, *a, *b));
            let Some((index, (got, expected))) = wrong else {
                return;
            };
            let given: Vec<_> = inputs
                .iter()
                .map(|x| (x.dtype, read_code(x.dtype, &x.bytes, index)))
                .collect();
            panic!(
                "{op:?}, {how} on {isa}: {given:x?} gives {dtype} {got:#x} at {index}, not {expected:#x}"
            );
        };
        let options = Options::new().isa(isa);
        compare("contiguous", run(op, options, inputs, output));
        compare("strided", run_scattered(op, options, inputs, output));
        if works_in_place {
            compare("in place", run_in_place(op, options, inputs, output));
        }
    }
}

/// Tries each variant of the op on plain operands of `dtypes`, and on quantised ones.
fn same_dtype(name: &'static str, arity: usize, dtypes: &[DType]) {
    let random = &mut Random(1);
    for op in variants(name) {
        for &dtype in dtypes {
            assert_all_agree(
                &op,
                &[(); 2].map(|()| plain(random, dtype))[..arity],
                &plain(random, dtype),
            );
        }
        for dtype in [U8, I8, I16] {
            let [a, b, output] = [(); 3].map(|()| quantized(random, dtype, F32));
            assert_all_agree(&op, &[a, b][..arity], &output);
        }
    }
}

#[test]
fn arithmetic() {
    let numbers = [U8, I8, U16, I16, U32, I32, U64, I64, F16, Bf16, F32, F64];
    ["add", "subtract", "multiply"]
        .into_iter()
        .for_each(|name| same_dtype(name, 2, &[&numbers[..], &[Bool]].concat()));
    ["divide", "divide_or_zero"]
        .into_iter()
        .for_each(|name| same_dtype(name, 2, &numbers));
}

#[test]
fn unary() {
    ["neg", "abs"]
        .into_iter()
        .for_each(|name| same_dtype(name, 1, &[FLOATS, [I8, I16, I32, I64]].concat()));
    for name in [
        "round", "sqrt", "rsqrt", "exp", "log", "sin", "cos", "tanh", "sigmoid", "erf",
    ] {
        same_dtype(name, 1, &FLOATS);
    }
}

fn pairs(first: &[DType], second: &[DType]) -> Vec<(DType, DType)> {
    first
        .iter()
        .flat_map(|&a| second.iter().map(move |&b| (a, b)))
        .collect()
}

#[test]
fn cast() {
    let random = &mut Random(2);
    for op in variants("cast") {
        for (from, to) in pairs(DType::ALL, DType::ALL) {
            assert_all_agree(&op, &[plain(random, from)], &plain(random, to));
        }
        for (from, to) in pairs(&[U8, I8], &[F32, F16, I32, U32]) {
            assert_all_agree(&op, &[quantized(random, from, F32)], &plain(random, to));
        }
    }
}

#[test]
fn dequantize_linear() {
    let random = &mut Random(3);
    for (from, scale) in pairs(&[&CODES[..], &[I32]].concat(), &SCALES) {
        for to in REALS.repeat(4) {
            assert_all_agree(
                &Op::named("dequantize_linear"),
                &[quantized(random, from, scale)],
                &plain(random, to),
            );
        }
    }
}

#[test]
fn quantize_linear_from_32_bits() {
    quantize_linear(&[F32, I32]);
}

#[test]
fn quantize_linear_from_16_bits() {
    quantize_linear(&[F16, Bf16]);
}

fn quantize_linear(inputs: &[DType]) {
    let random = &mut Random(4);
    for ((from, to), scale) in pairs(inputs, &CODES)
        .into_iter()
        .flat_map(|pair| SCALES.map(|s| (pair, s)))
    {
        for op in variants("quantize_linear") {
            let (x, output) = ([plain(random, from)], quantized(random, to, scale));
            for scaling in [Scaling::Divide, Scaling::Reciprocal].map(Some) {
                // Naming the default precision takes the same path as naming none.
                let default = if scale == F8E8M0 { F32 } else { scale };
                for precision in REALS.map(|precision| (precision != default).then_some(precision))
                {
                    assert_all_agree(
                        &Op {
                            scaling,
                            precision,
                            ..op
                        },
                        &x,
                        &output,
                    );
                }
            }
        }
    }
}

#[test]
fn dynamic_quantize_linear() {
    let random = &mut Random(5);
    let finite = Data::from_fn(F32, &SHAPE, |_| {
        (random.below(1000) as f32 / 7.0 - 30.0).to_bits().into()
    });
    for x in [finite, plain(random, F32)] {
        assert_all_agree(
            &Op::named("dynamic_quantize_linear"),
            &[x],
            &plain(random, U8),
        );
    }
}

#[test]
fn requantize() {
    let random = &mut Random(6);
    for op in variants("requantize").repeat(4) {
        for (from, to) in pairs(&[U8, I8, U16, I16, I32], &[U8, I8, U16, I16]) {
            assert_all_agree(
                &op,
                &[quantized(random, from, F32)],
                &quantized(random, to, F32),
            );
        }
    }
}

#[test]
fn requantize_fixed() {
    let random = &mut Random(7);
    for rounding in [FixedRounding::Single, FixedRounding::Double]
        .map(Some)
        .repeat(8)
    {
        for to in [U8, I8, I16] {
            let multiplier = Data::from_fn(I32, &SHAPE, |_| random.bits() >> 33);
            let exponent = Data::from_fn(I32, &SHAPE, |_| (random.below(62) as i64 - 31) as u64);
            let inputs = [plain(random, I32), multiplier, exponent, plain(random, to)];
            assert_all_agree(
                &Op {
                    rounding,
                    ..Op::named("requantize_fixed")
                },
                &inputs,
                &plain(random, to),
            );
        }
    }
}

#[test]
fn concat() {
    let random = &mut Random(8);
    for (rescale, axis) in [(Rescale::Requantize, 0), (Rescale::LiteRt, -1)].repeat(8) {
        let op = Op {
            axis: Some(axis),
            rescale: Some(rescale),
            ..Op::named("concat")
        };
        for &dtype in DType::ALL {
            assert_all_agree(&op, &[plain(random, dtype)], &plain(random, dtype));
        }
        for dtype in [U8, I8] {
            assert_all_agree(
                &op,
                &[quantized(random, dtype, F32)],
                &quantized(random, dtype, F32),
            );
        }
    }
}
