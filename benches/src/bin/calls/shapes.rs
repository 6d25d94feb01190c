//! Small elementwise calls, with each kind of operand.

use std::hint::black_box;

use qkernel_benches::array::noise;
use qkernel_benches::cli::Outcome;
use qkernel_runtime::prelude::*;

use crate::clock::{Clock, FLAT, LIMIT, add, before};

const MATRIX: &[usize] = &[4, 16];

#[qkernel]
fn scale(x: f32, factor: Param<f32>) -> f32 {
    x * factor
}

#[qkernel]
fn dequantize(x: Quantized<u8>) -> f32 {
    x
}

pub fn measure(clock: &mut Clock) -> Outcome {
    let inputs = clock.inputs.clone();
    let [a, b] = inputs.each_ref().map(Tensor::as_slice);
    slices(clock, a, b)?;
    views(clock, &a[..FLAT], b)?;
    params(clock, &a[..FLAT], b)?;
    built_in(clock, a, b)
}

/// The limit of a call on `len` elements. A flat call's time does the work of about 128 more.
fn limit_for(len: usize) -> f64 {
    LIMIT + (len / 128) as f64
}

fn slices(clock: &mut Clock, a: &[f32], b: &[f32]) -> Outcome {
    for len in [1, 2, 3, 7, 15, 16, 17, 33, 63, 64, 65, 100, 1000, 1024] {
        let limit = limit_for(len);
        let [a, b] = [a, b].map(|input| &input[..len]);
        let name = format!("add, {len}");
        clock.slice_within(limit, &name, len, &|at| a[at] + b[at], |out| {
            add(black_box(a), black_box(b), out)
        })?;
        let name = format!("add in place, {len}");
        clock.slice_within(limit, &name, len, &|at| before(at) + b[at], |out| {
            add(InPlace, black_box(b), out)
        })?;
        let name = format!("add a scalar, {len}");
        clock.slice_within(limit, &name, len, &|at| a[at] + b[0], |out| {
            add(black_box(a), black_box(b[0]), out)
        })?;
    }
    Ok(())
}

fn views(clock: &mut Clock, a: &[f32], b: &[f32]) -> Outcome {
    // Each case is the shapes of the output and of `b`, and where an element finds its `b`.
    type Broadcast = (&'static [usize], &'static [usize], fn(usize) -> usize);
    let broadcasts: [Broadcast; 10] = [
        (MATRIX, MATRIX, |at| at),
        (&[1, 4, 4, 4], &[1, 4, 4, 4], |at| at),
        (MATRIX, &[16], |at| at % 16),
        (MATRIX, &[4, 1], |at| at / 16),
        (MATRIX, &[1, 1], |_| 0),
        (&[16, 4], &[4], |at| at % 4),
        (&[16, 4], &[16, 1], |at| at / 4),
        (&[1, 1, 64], &[64], |at| at),
        (&[2, 2, 16], &[2, 1, 16], |at| at / 32 * 16 + at % 16),
        (&[1, 4, 4, 4], &[4, 1, 1], |at| at / 16),
    ];
    for (shape, b_shape, source) in broadcasts {
        let left = View::new(a, shape)?;
        let right = View::new(&b[..b_shape.iter().product()], b_shape)?;
        let name = format!("add, {shape:?} + {b_shape:?}");
        clock.view(&name, shape, &|at| a[at] + b[source(at)], |out| {
            add(black_box(&left), black_box(&right), out)
        })?;
    }

    let left = View::new(a, MATRIX)?;
    type Place = fn(usize) -> usize;
    let strided: [(_, _, Place); 3] = [
        ("a region", [32, 1], |at| at / 16 * 32 + at % 16),
        ("a transpose", [1, 4], |at| at % 16 * 4 + at / 16),
        ("a channel", [48, 3], |at| at * 3),
    ];
    for (kind, strides, source) in strided {
        let right = View::strided(b, MATRIX, &strides, 0)?;
        clock.view(
            &format!("add, {kind}"),
            MATRIX,
            &|at| a[at] + b[source(at)],
            |out| add(black_box(&left), black_box(&right), out),
        )?;
    }
    let row = &b[..16];
    clock.view(
        "add in place, [4, 16] + [16]",
        MATRIX,
        &|at| before(at) + b[at % 16],
        |out| add(InPlace, black_box(row), out),
    )?;

    let expected = &|at: usize| a[at] + b[at % 16];
    let limit = LIMIT + 1.5;
    clock.slice_within(
        limit,
        "add, [4, 16] + [16], making three views",
        FLAT,
        expected,
        |out| {
            let [shape, row_shape] = black_box([MATRIX, &[16]]);
            add(
                View::new(a, shape)?,
                View::new(row, row_shape)?,
                ViewMut::new(out, shape)?,
            )
        },
    )?;
    let [left, right] = [left, View::new(row, &[16])?].map(View::into_dyn);
    clock.view(
        "add, [4, 16] + [16], run-time dtypes",
        MATRIX,
        expected,
        |out| {
            add(
                black_box(&left),
                black_box(&right),
                out.reborrow().into_dyn(),
            )
        },
    )?;
    clock.time(0.5, "View::new", &mut || {
        black_box(&View::new(black_box(a), black_box(MATRIX)));
    })
}

fn params(clock: &mut Clock, a: &[f32], scales: &[f32]) -> Outcome {
    let codes = noise::<u8>(FLAT, 2);
    let codes = codes.as_slice();
    let real =
        |at: usize, param: usize| (f32::from(codes[at]) - f32::from(codes[param])) * scales[param];
    clock.slice("scale, per tensor", FLAT, &|at| a[at] * scales[0], |out| {
        scale(black_box(a), black_box(scales[0]), out)
    })?;
    clock.slice("dequantize, per tensor", FLAT, &|at| real(at, 0), |out| {
        dequantize(black_box(Quantized::new(codes, scales[0], codes[0])), out)
    })?;

    // Each case ends with the shape of the params, and where an element finds its own.
    type Layout = (
        &'static str,
        Granularity,
        &'static [usize],
        fn(usize) -> usize,
    );
    let block = |axis, size| Granularity::PerBlock { axis, size };
    let layouts: [Layout; 5] = [
        ("per row", Granularity::PerAxis { axis: 0 }, &[4], |at| {
            at / 16
        }),
        (
            "per column",
            Granularity::PerAxis { axis: 1 },
            &[16],
            |at| at % 16,
        ),
        ("per block of 8", block(1, 8), &[4, 2], |at| at / 8),
        ("per block of 10", block(1, 10), &[4, 2], |at| {
            at / 16 * 2 + at % 16 / 10
        }),
        ("per block of 2 rows", block(0, 2), &[2, 16], |at| {
            at / 32 * 16 + at % 16
        }),
    ];
    let x = View::new(a, MATRIX)?;
    let q = View::new(codes, MATRIX)?;
    for (kind, granularity, shape, source) in layouts {
        let count = shape.iter().product();
        let factors = View::new(&scales[..count], shape)?;
        let zero_points = View::new(&codes[..count], shape)?;
        let name = format!("scale, [4, 16] {kind}");
        clock.view(&name, MATRIX, &|at| a[at] * scales[source(at)], |out| {
            scale(
                black_box(&x),
                black_box(Param::new(&factors, granularity)),
                out,
            )
        })?;
        let name = format!("dequantize, [4, 16] {kind}");
        clock.view(&name, MATRIX, &|at| real(at, source(at)), |out| {
            let x = Quantized::from_parts(&q, &factors, Some(&zero_points), granularity);
            dequantize(black_box(x), out)
        })?;
    }
    Ok(())
}

fn built_in(clock: &mut Clock, a: &[f32], b: &[f32]) -> Outcome {
    let [left, right] = [a, b].map(|input| &input[..FLAT]);
    clock.slice("ops::add, 64", FLAT, &|at| a[at] + b[at], |out| {
        ops::add(black_box(left), black_box(right), out)
    })?;
    clock.slice(
        "ops::multiply by a scalar, 64",
        FLAT,
        &|at| a[at] * b[0],
        |out| ops::multiply(black_box(left), black_box(b[0]), out),
    )?;
    let parts: [&[f32]; 8] = std::array::from_fn(|part| &a[32 * part..][..16]);
    let expected = &|at: usize| a[at / 16 * 32 + at % 16];
    clock.slice_within(8.0, "ops::concat, 8 slices of 16", 128, expected, |out| {
        ops::concat(black_box(&parts), 0, out)
    })
}
