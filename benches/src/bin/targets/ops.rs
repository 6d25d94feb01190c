//! Typed calls of the built-in ops against the one-line specs that store the same bits.

use std::cell::RefCell;
use std::hint::black_box;

use qkernel_benches::array::Array;
use qkernel_benches::cli::{Figures, Outcome};
use qkernel_benches::target::Target;
use qkernel_runtime::Element;
use qkernel_runtime::prelude::*;

/// In L2 with every dtype, so that memory hides little.
const LEN: usize = 1 << 15;
/// The most that an op may take, as a multiple of its spec's time.
const CEILING: f64 = 1.15;

type Call<'a, O> = &'a dyn Fn(&mut Tensor<O>) -> Result<(), Error>;

fn race<O: Element>(figures: &Figures, name: &str, op: Call<O>, spec: Call<O>) -> Outcome {
    let name = &format!("ops: {name}");
    if !figures.includes(name) {
        return Ok(());
    }
    let mut output = Tensor::<O>::zeros(&[LEN])?;
    let mut expected = output.clone();
    op(&mut output)?;
    spec(&mut expected)?;
    if output.as_bytes() != expected.as_bytes() {
        return Err(format!("{name}: the op and the spec differ").into());
    }
    // Both write the same buffer, so that neither has the luckier address.
    let output = RefCell::new(output);
    let run = |call: Call<O>| call(black_box(&mut output.borrow_mut())).expect("it was accepted");
    let [op, spec] = figures
        .timer()
        .race(LEN, [&mut || run(op), &mut || run(spec)]);
    let times = format!("{:.4} against {:.4} ns/element", op.min, spec.min);
    Target::AtMost(CEILING).report(name, op.min / spec.min, "x", &times)
}

fn noise<T: Element>(seed: u64) -> Tensor<T> {
    Array::noise(T::DTYPE, &[LEN], seed).typed()
}

fn casts(figures: &Figures) -> Outcome {
    macro_rules! cast {
        ($from:ident to $to:ident, $round:ident = $policy:ident, $clamp:ident = $limit:ident) => {{
            #[qkernel(round = $round, clamp = $clamp)]
            fn spec(x: $from) -> $to {
                x
            }
            let x = noise::<$from>(1);
            race::<$to>(
                figures,
                stringify!(cast $from to $to, $round, $clamp),
                &|out| ops::cast(&x, Round::$policy, Clamp::$limit, out),
                &|out| spec(&x, out),
            )?;
        }};
    }
    cast!(u8 to u16, toward_zero = TowardZero, wrap = Wrap);
    cast!(i16 to i8, toward_zero = TowardZero, saturate = Saturate);
    cast!(i32 to u8, toward_zero = TowardZero, wrap = Wrap);
    cast!(f32 to u8, down = Down, saturate = Saturate);
    cast!(f32 to i32, toward_zero = TowardZero, saturate = Saturate);
    cast!(f16 to i8, nearest_even = NearestEven, saturate = Saturate);
    cast!(f16 to bf16, nearest_even = NearestEven, saturate = Saturate);
    Ok(())
}

fn quantizing(figures: &Figures) -> Outcome {
    macro_rules! quantize {
        ($from:ident to $to:ident, $options:expr, $($key:tt)*) => {{
            #[qkernel($($key)*)]
            fn spec(x: $from) -> Quantized<$to> {
                x
            }
            let x = noise::<$from>(1);
            race::<$to>(
                figures,
                stringify!(quantize $from to $to, $($key)*),
                &|out| ops::quantize_linear_with(&$options, &x, Quantized::symmetric(out, 0.037_f32)),
                &|out| spec(&x, Quantized::symmetric(out, 0.037_f32)),
            )?;
        }};
    }
    let options = Options::new();
    let symmetric = Clamp::Range {
        min: -127,
        max: 127,
    };
    quantize!(f32 to u8, options.round(Round::TowardZero), round = toward_zero);
    quantize!(f32 to i8, options.clamp(symmetric), clamp = -127..=127);
    quantize!(f32 to i4, options, round = nearest_even);
    quantize!(f32 to i16, options, round = nearest_even);
    quantize!(f16 to i8, options, round = nearest_even);
    Ok(())
}

fn arithmetic(figures: &Figures) -> Outcome {
    #[qkernel]
    fn abs(x: Quantized<i16>) -> Quantized<i16> {
        x.abs()
    }

    #[qkernel]
    fn exp(x: Quantized<i16>) -> Quantized<i16> {
        x.exp()
    }

    #[qkernel]
    fn divide(a: Quantized<u8>, b: Quantized<u8>) -> Quantized<u8> {
        a / b
    }

    #[qkernel(clamp = 0..=100)]
    fn add(a: i8, b: i8) -> i8 {
        a + b
    }

    let wide = noise::<i16>(1);
    let x = Quantized::new(&wide, 0.0003_f32, 7_i16);
    race::<i16>(
        figures,
        "abs of quantised i16",
        &|out| ops::abs(x, Quantized::new(out, 0.0004_f32, -9_i16)),
        &|out| abs(x, Quantized::new(out, 0.0004_f32, -9_i16)),
    )?;
    race::<i16>(
        figures,
        "exp of quantised i16",
        &|out| ops::exp(x, Quantized::new(out, 0.4_f32, -9_i16)),
        &|out| exp(x, Quantized::new(out, 0.4_f32, -9_i16)),
    )?;

    let codes = [1, 2].map(noise::<u8>);
    let a = Quantized::new(&codes[0], 0.031_f32, 121_u8);
    let b = Quantized::new(&codes[1], 0.023_f32, 131_u8);
    let nearest = Round::NearestEven;
    race::<u8>(
        figures,
        "divide of quantised u8",
        &|out| {
            ops::divide(
                a,
                b,
                nearest,
                Clamp::Saturate,
                Quantized::new(out, 0.07_f32, 99_u8),
            )
        },
        &|out| divide(a, b, Quantized::new(out, 0.07_f32, 99_u8)),
    )?;

    let [a, b] = [1, 2].map(noise::<i8>);
    let range = Options::new().clamp(Clamp::Range { min: 0, max: 100 });
    race::<i8>(
        figures,
        "add of i8, clamp = 0..=100",
        &|out| ops::add_with(&range, &a, &b, out),
        &|out| add(&a, &b, out),
    )
}

pub fn measure(figures: &Figures) -> Outcome {
    casts(figures)?;
    quantizing(figures)?;
    arithmetic(figures)
}
