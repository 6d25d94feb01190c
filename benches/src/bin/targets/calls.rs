//! The fixed cost of a call.

use std::array::from_fn;
use std::hint::black_box;

use qkernel_benches::timing::Timer;
use qkernel_runtime::prelude::*;

use crate::{Outcome, Target};

const LEN: usize = 64;

#[qkernel]
fn add_relu(a: Quantized<u8>, b: Quantized<u8>) -> Quantized<u8> {
    (a + b).max(0.0)
}

#[qkernel(input = [u8, i8, i16, f32])]
fn sum(a: Input, b: Input) -> Input {
    a + b
}

type Call<'a> = &'a mut dyn FnMut(&mut [u8]) -> Result<(), Error>;

pub fn measure(seconds: f64) -> Outcome {
    let (a, b): ([u8; LEN], [u8; LEN]) = (
        from_fn(|at| (at * 37) as u8),
        from_fn(|at| (at * 91 + 5) as u8),
    );
    let inputs = || black_box((&a[..], &b[..]));
    let saturated = from_fn(|at| a[at].saturating_add(b[at]));
    let rectified = from_fn(|at| {
        let sum = (f32::from(a[at]) - 121.0) * 0.03 + (f32::from(b[at]) - 131.0) * 0.02;
        ((sum.max(0.0) / 0.028).round_ties_even() + 8.0) as u8
    });
    let time = |what: &str, limit: f64, expected: [u8; LEN], call: Call| -> Outcome {
        let mut out = [0; LEN];
        call(&mut out)?;
        if out != expected {
            return Err(
                format!("{what}: got {out:?}, but scalar arithmetic gives {expected:?}").into(),
            );
        }
        let mut repeat = || call(black_box(&mut out)).expect("it was accepted before");
        let [time] = Timer {
            seconds,
            threads: 1,
        }
        .race(1, [&mut repeat]);
        Target::AtMost(limit).report(what, time.min, "ns", "per call on 64 elements");
        Ok(())
    };

    time(
        "user kernel, quantised slices",
        50.0,
        rectified,
        &mut |out| {
            let ((a, b), scales, zeros) = (
                inputs(),
                black_box([0.03_f32, 0.02, 0.028]),
                black_box([121_u8, 131, 8]),
            );
            let (a, b) = (
                Quantized::new(a, scales[0], zeros[0]),
                Quantized::new(b, scales[1], zeros[1]),
            );
            add_relu(a, b, Quantized::new(out, scales[2], zeros[2]))
        },
    )?;
    time("ops::add, slices", 50.0, saturated, &mut |out| {
        let (a, b) = inputs();
        ops::add(a, b, out)
    })?;
    time(
        "run-time dtypes, with making the three views",
        250.0,
        saturated,
        &mut |out| {
            let ((a, b), dtype, shape) = (inputs(), black_box(DType::U8), black_box(&[LEN][..]));
            let (a, b) = (
                View::from_bytes_dyn(dtype, a, shape)?,
                View::from_bytes_dyn(dtype, b, shape)?,
            );
            sum(a, b, ViewMut::from_bytes_dyn(dtype, out, shape)?)
        },
    )
}
