//! Every family of ops on the widest instruction set, beside the scalar code.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput};
use qkernel_benches::array::{Array, matrix};
use qkernel_benches::case::{Case, Expected, Named};
use qkernel_benches::cases::elementwise::{COMPARED, EXTRA, linear, plain};
use qkernel_benches::scales::Layout;
use qkernel_runtime::prelude::*;

const ELEMENTS: usize = 1 << 16;

type Build = fn(Layout, usize) -> Case;

macro_rules! dequantize_combinations {
    ($($codes:ident),*) => {[$(
        (concat!(stringify!($codes), "_f32_f32"), linear::dequantize::<$codes, f32, f32>),
        (concat!(stringify!($codes), "_f32_f16"), linear::dequantize::<$codes, f32, f16>),
        (concat!(stringify!($codes), "_f16_f32"), linear::dequantize::<$codes, f16, f32>),
        (concat!(stringify!($codes), "_f16_f16"), linear::dequantize::<$codes, f16, f16>),
    )*]};
}

/// Named by the dtypes of the codes, the scale and the output.
const DEQUANTIZE: [(&str, Build); 12] = dequantize_combinations!(u8, i8, i32);
const LAYOUTS: [(&str, Layout); 3] = [
    ("per_tensor", Layout::Tensor),
    ("per_axis", Layout::Last),
    ("per_block", Layout::BlockLast),
];

macro_rules! unary {
    ($op:ident, $range:expr, $real:expr, $steps:expr) => {
        |elements| {
            plain::unary::<f32>(elements, $range, $real, $steps, |options, x, out| {
                ops::$op(options, x, out)
            })
        }
    };
}

/// The ops that `speed` has no case for.
const OTHER_OPS: &[Named] = &[
    ("requant_fixed_single", |elements| {
        fixed_point(ops::FixedRounding::Single, elements)
    }),
    ("requant_fixed_double", |elements| {
        fixed_point(ops::FixedRounding::Double, elements)
    }),
    ("cast_f32_i8", plain::cast::<f32, i8>),
    ("cast_i32_u8", plain::cast::<i32, u8>),
    ("concat_f32_last", concat_columns),
    ("add_f32", plain::add::<f32>),
    ("div_or_zero_f32", divide_or_zero),
    ("neg_f32", unary!(neg_with, -10.0..10.0, |x| -x, 0)),
    ("abs_f32", unary!(abs_with, -10.0..10.0, f64::abs, 0)),
    ("sqrt_f32", unary!(sqrt_with, 0.01..100.0, f64::sqrt, 0)),
    ("cos_f32", unary!(cos_with, -10.0..10.0, f64::cos, 3)),
    ("tanh_f32", unary!(tanh_with, -10.0..10.0, f64::tanh, 4)),
    (
        "sigmoid_f32",
        unary!(sigmoid_with, -10.0..10.0, |x| 1.0 / (1.0 + (-x).exp()), 4),
    ),
    ("erf_f32", unary!(erf_with, -4.0..4.0, libm::erf, 4)),
];

fn fixed_point(rounding: ops::FixedRounding, elements: usize) -> Case {
    const MULTIPLIER: i32 = 1_518_500_250;
    let shape = matrix(elements);
    let sums = Array::uniform(DType::I32, &shape, -1e5..1e5, 0);
    let (x, read) = (sums.typed::<i32>(), sums.bytes());
    let expected = Expected::new(move |index| {
        // The product has at most 48 bits, so it is exact.
        let high = sums.get(index) * f64::from(MULTIPLIER) / 2_f64.powi(31);
        let double = rounding == ops::FixedRounding::Double;
        3.0 + if double {
            ((high + 0.5).floor() / 512.0).round()
        } else {
            (high / 512.0 + 0.5).floor()
        }
    });
    Case::new::<i8>(&shape, read, expected, move |options, out| {
        ops::requantize_fixed_with(options, &x, MULTIPLIER, -9_i32, 3_i8, rounding, out)
    })
}

fn concat_columns(elements: usize) -> Case {
    let [rows, columns] = matrix(elements / 2);
    let halves = [0, 1].map(|seed| Array::noise(DType::F32, &[rows, columns], seed));
    let (inputs, read) = (
        halves.each_ref().map(Array::typed::<f32>),
        2 * halves[0].bytes(),
    );
    let expected = Expected::new(move |at| {
        halves[at / columns % 2].get(at / (2 * columns) * columns + at % columns)
    });
    Case::new::<f32>(&[rows, 2 * columns], read, expected, move |options, out| {
        ops::concat_with(options, &inputs, 1, out)
    })
}

fn divide_or_zero(elements: usize) -> Case {
    plain::binary::<f32>(
        elements,
        |a, b| if b == 0.0 { 0.0 } else { a / b },
        |options, a, b, out| {
            ops::divide_or_zero_with(options, a, b, Round::NearestEven, Clamp::Saturate, out)
        },
    )
}

fn bench(criterion: &mut Criterion, name: &str, mut case: Case) {
    let mut isas = vec![
        Isa::best().expect("QKERNEL_ISA names an instruction set"),
        Isa::Scalar,
    ];
    isas.dedup();
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(case.elements as u64));
    for isa in isas {
        let (options, mut checked) = (Options::new().isa(isa), false);
        group.bench_function(BenchmarkId::from_parameter(isa), |bencher| {
            if !std::mem::replace(&mut checked, true) {
                case.verify(&options)
                    .unwrap_or_else(|message| panic!("{name} on {isa}: {message}"));
            }
            bencher.iter(|| case.run(&options));
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .sample_size(20)
        .nresamples(10_000)
        .configure_from_args();
    for (dtypes, build) in DEQUANTIZE {
        for (name, layout) in LAYOUTS {
            bench(
                &mut criterion,
                &format!("dequantize/{dtypes}/{name}"),
                build(layout, ELEMENTS),
            );
        }
    }
    for (name, build) in [COMPARED, EXTRA, OTHER_OPS].concat() {
        if !name.ends_with("_tiled") && !name.starts_with("roi_") {
            bench(&mut criterion, name, build(ELEMENTS));
        }
    }
    criterion.final_summary();
}
