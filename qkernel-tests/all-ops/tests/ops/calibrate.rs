//! `calibrate`.

use std::mem::MaybeUninit;

use qkernel_runtime::Element;
use qkernel_runtime::ops::Calibration::{Centered, MinMax, Symmetric};
use qkernel_runtime::prelude::*;

use crate::support::{Random, Trio, assert_refused, each_isa, indices};

const ROWS: Granularity = Granularity::PerAxis { axis: 0 };

/// The params' shape, and the least and greatest of 0 and the values that share each param.
fn extremes(
    values: &[f32],
    shape: &[usize],
    granularity: Granularity,
) -> (Vec<usize>, Vec<(f32, f32)>) {
    // For each axis of the tensor, the indices that share a param.
    let (params, runs): (Vec<usize>, Vec<usize>) = match granularity {
        Granularity::PerAxis { axis } => {
            let axis = axis.rem_euclid(shape.len() as isize) as usize;
            (
                vec![shape[axis]],
                (0..shape.len())
                    .map(|own| if own == axis { 1 } else { usize::MAX })
                    .collect(),
            )
        }
        Granularity::PerBlock { axis, size } => {
            let axis = axis.rem_euclid(shape.len() as isize) as usize;
            let runs: Vec<usize> = (0..shape.len())
                .map(|own| if own == axis { size } else { 1 })
                .collect();
            (
                shape
                    .iter()
                    .zip(&runs)
                    .map(|(len, &run)| len.div_ceil(run))
                    .collect(),
                runs,
            )
        }
        Granularity::PerLine { axis } => {
            let size = usize::MAX;
            let (mut params, found) = extremes(values, shape, Granularity::PerBlock { axis, size });
            // Unlike a block, a line may be empty.
            params[axis.rem_euclid(shape.len() as isize) as usize] = 1;
            let count = params.iter().product();
            return (
                params,
                if values.is_empty() {
                    vec![(0.0, 0.0); count]
                } else {
                    found
                },
            );
        }
        Granularity::PerTile { rows, columns } => {
            let runs = [vec![1; shape.len() - 2], vec![rows, columns]].concat();
            let params = shape.iter().zip(&runs).map(|(len, &run)| len.div_ceil(run));
            (params.collect(), runs)
        }
        _ => (vec![], vec![usize::MAX; shape.len()]),
    };
    let mut found = vec![(0.0_f32, 0.0_f32); params.iter().product()];
    for (flat, &value) in values.iter().enumerate() {
        let (mut rest, mut group, mut stride) = (flat, 0, 1);
        for (&len, &run) in shape.iter().zip(&runs).rev() {
            (rest, group, stride) = (
                rest / len,
                group + rest % len / run * stride,
                stride * len.div_ceil(run),
            );
        }
        found[group] = (found[group].0.min(value), found[group].1.max(value));
    }
    (params, found)
}

fn min_max((lo, hi): (f32, f32), min: f32, max: f32) -> (f32, f32) {
    let scale = if lo == hi {
        1.0
    } else {
        (hi - lo) / (max - min)
    };
    (scale, (min - lo / scale).round_ties_even().clamp(min, max))
}

/// Calibrates for `i4`, whose zero points share bytes, and writes them backwards if `flipped`.
#[track_caller]
fn check<T: Element>(
    options: &Options,
    x: View<T>,
    widen: fn(T) -> f32,
    granularity: Granularity,
    flipped: bool,
) {
    let values: Vec<f32> = x.to_vec().unwrap().into_iter().map(widen).collect();
    let (shape, found) = extremes(&values, x.shape(), granularity);
    let (mut scales, mut codes) = (
        Tensor::<f32>::zeros(&shape).unwrap(),
        Tensor::<i4>::zeros(&shape).unwrap(),
    );
    let mut zero_points = codes.view_mut().unwrap();
    if flipped && !shape.is_empty() {
        zero_points = zero_points.flip(-1).unwrap();
    }
    ops::calibrate_with(
        options,
        x,
        MinMax,
        granularity,
        DType::I4,
        &mut scales,
        &mut zero_points,
    )
    .unwrap();
    let got = scales.as_slice().iter().zip(zero_points.to_vec().unwrap());
    for (group, ((&scale, zero_point), found)) in got.zip(found).enumerate() {
        let (shape, strides, wanted) = (x.shape(), x.strides(), min_max(found, -8.0, 7.0));
        assert_eq!(
            (scale, zero_point.to_f32()),
            wanted,
            "{group} of {shape:?} {strides:?} {granularity:?} {options:?}"
        );
    }
}

#[test]
fn random_views_and_granularities_match_scalar_code() {
    let mut random = Random(1);
    let pool = random.floats(60_000);
    let halves: Vec<f16> = pool.iter().map(|&value| f16::from_f32(value)).collect();
    for _ in 0..1500 {
        let lens = [
            0, 1, 1, 2, 3, 3, 4, 5, 8, 16, 17, 33, 64, 70, 150, 1100, 4200,
        ];
        let shape: Vec<usize> = (0..random.below(5)).map(|_| random.pick(&lens)).collect();
        let mut order: Vec<usize> = (0..shape.len()).rev().collect();
        if shape.len() > 1 && random.below(3) == 0 {
            order.swap(0, random.below(shape.len()));
        }
        let (mut strides, mut reach, mut offset) = (vec![0; shape.len()], 1, random.below(3));
        for axis in order {
            let step: isize = random.pick(&[1, 1, 1, 1, 1, 1, -1, 2, 0]);
            strides[axis] = step * reach as isize;
            offset += if step < 0 {
                reach * shape[axis].saturating_sub(1)
            } else {
                0
            };
            reach *= step.unsigned_abs().max(1) * shape[axis].max(1) + random.pick(&[0, 0, 0, 1]);
        }
        if reach + 2 > pool.len() {
            continue;
        }
        let axis = random.below(2 * shape.len().max(1)) as isize - shape.len() as isize;
        let granularity = match random.below(7) {
            _ if shape.is_empty() => Granularity::PerTensor,
            0 => Granularity::PerTensor,
            1 | 2 => Granularity::PerAxis { axis },
            3 => Granularity::PerLine { axis },
            4 if shape.len() > 1 => Granularity::PerTile {
                rows: random.pick(&[1, 2, 5, 128]),
                columns: random.pick(&[1, 3, 32, 128]),
            },
            _ => Granularity::PerBlock {
                axis,
                size: random.pick(&[1, 2, 5, 8, 16, 32, 32, 128, usize::MAX]),
            },
        };
        let (options, flipped) = (
            random.pick(&each_isa().collect::<Vec<_>>()),
            random.below(4) == 0,
        );
        check(
            &options,
            View::strided(&pool, &shape, &strides, offset).unwrap(),
            f32::from,
            granularity,
            flipped,
        );
        check(
            &options,
            View::strided(&halves, &shape, &strides, offset).unwrap(),
            f32::from,
            granularity,
            flipped,
        );
    }
}

#[test]
fn an_extreme_is_found_at_every_position() {
    for (options, len) in
        each_isa().flat_map(|options| [1, 3, 7, 16, 31, 32, 33, 129, 203].map(|len| (options, len)))
    {
        let mut values = vec![0.5; len * len];
        for index in indices(&[len]) {
            values[index[0] * (len + 1)] = -1.0 - index[0] as f32;
        }
        for axis in [0, 1] {
            check(
                &options,
                View::new(&values, &[len, len]).unwrap(),
                f32::from,
                Granularity::PerAxis { axis },
                false,
            );
        }
    }
}

#[test]
fn wide_and_brain_floats_are_read_as_f32() {
    let values = Random(2).floats(40 * 70);
    let wide: Vec<f64> = values
        .iter()
        .map(|&value| f64::from(value) * 1.000_000_1)
        .collect();
    let brain: Vec<bf16> = values.iter().map(|&value| bf16::from_f32(value)).collect();
    check(
        &Options::new(),
        View::new(&wide, &[40, 70]).unwrap(),
        |value| value as f32,
        ROWS,
        false,
    );
    check(
        &Options::new(),
        View::new(&brain, &[40, 70]).unwrap(),
        f32::from,
        ROWS,
        false,
    );
}

#[test]
fn threads_share_every_layout() {
    let values = Random(3).floats(5_400_000);
    let cases = [
        ([1, 5_400_000], Granularity::PerTensor, false),
        ([1_800_000, 3], Granularity::PerAxis { axis: 1 }, false),
        ([2700, 2000], ROWS, false),
        ([2700, 2000], ROWS, true),
        ([20, 270_000], Granularity::PerAxis { axis: 1 }, false),
        (
            [2700, 2000],
            Granularity::PerBlock { axis: 1, size: 32 },
            false,
        ),
        (
            [2700, 2000],
            Granularity::PerBlock { axis: 0, size: 32 },
            false,
        ),
    ];
    for (shape, granularity, flipped) in cases {
        let trio = Trio::default();
        check(
            &trio.options(),
            View::new(&values, &shape).unwrap(),
            f32::from,
            granularity,
            flipped,
        );
        assert!(trio.was_used(), "{shape:?} {granularity:?}");
    }
}

#[test]
fn symmetric_scales_reach_the_greatest_code() {
    let x = View::new(&[3.0_f32, -12.0, 0.0, f32::NAN, 5.0, 1.0], &[3, 2]).unwrap();
    let greatest = [
        (DType::I2, 1.0),
        (DType::U4, 15.0),
        (DType::I16, 32767.0),
        (DType::F4E2M1, 6.0),
    ];
    for (target, max) in greatest
        .into_iter()
        .chain([(DType::F8E4M3Fn, 448.0), (DType::F8E5M2Fnuz, 57344.0)])
    {
        let mut scales = [0.0_f32; 3];
        ops::calibrate_symmetric(x, ROWS, target, &mut scales).unwrap();
        assert_eq!(scales, [12.0 / max, 1.0, 5.0 / max]);
    }
    let (mut scales, mut bytes) = ([0.0_f32; 3], [0xff; 2]);
    let zero_points = ViewMut::<f4e2m1>::from_bytes(&mut bytes, &[3]).unwrap();
    ops::calibrate(x, Symmetric, ROWS, DType::F4E2M1, &mut scales, zero_points).unwrap();
    assert_eq!((scales, bytes), ([2.0, 1.0, 5.0 / 6.0], [0, 0xf0]));
}

#[test]
fn a_range_is_cut_to_the_target() {
    let options = Options::new().clamp(Clamp::Range {
        min: -100,
        max: 1000,
    });
    let (mut scale, mut zero_point) = (
        [MaybeUninit::<f32>::uninit()],
        [MaybeUninit::<i8>::uninit()],
    );
    let (x, all) = (&[-54.0_f32, 400.0], Granularity::PerTensor);
    ops::calibrate_with(
        &options,
        x,
        MinMax,
        all,
        DType::I8,
        &mut scale[..],
        &mut zero_point[..],
    )
    .unwrap();
    // SAFETY: the call wrote both.
    let written = unsafe { (scale[0].assume_init(), zero_point[0].assume_init()) };
    assert_eq!(written, (2.0, -73));
}

#[test]
fn half_scales_decide_the_zero_point_and_never_underflow() {
    let least = 2.0_f32.powi(-24);
    let values = [-1e-9, 0.0, -300.0 * least, 57.0 * least];
    let x = View::new(&values, &[2, 2]).unwrap();
    let mut scales = [f16::ZERO; 2];
    let mut zero_points = [9_i8; 2];
    ops::calibrate(x, MinMax, ROWS, DType::I8, &mut scales, &mut zero_points).unwrap();
    assert_eq!(scales.map(f32::from), [least, 2.0 * least]);
    // The second scale is 1.4 times the least before it is stored, which would give 86.
    assert_eq!(zero_points, [-128, 22]);
}

#[test]
fn centered_codes_hold_both_signs() -> Result<(), Error> {
    let x = View::new(&[-254.0_f32, 100.0, 0.0, 0.0], &[2, 2])?;
    let (scales, zero_points) = ops::allocating::calibrate::<u8, f32>(x, Centered, ROWS)?;
    assert_eq!(scales.as_slice(), [2.0, 1.0]);
    assert_eq!(zero_points.as_slice(), [128, 128]);

    for (min, max, middle, steps) in [(-128, 127, 0, 127.0), (-8, -3, -5, 2.0), (1, 3, 2, 1.0)] {
        let range = Options::new().clamp(Clamp::Range { min, max });
        let (scales, zero_points) =
            ops::allocating::calibrate_with::<i8, f32>(&range, x, Centered, ROWS)?;
        assert_eq!(scales.as_slice(), [254.0 / steps, 1.0]);
        assert_eq!(zero_points.as_slice(), [middle; 2]);
    }
    Ok(())
}

#[test]
fn bad_calls_write_nothing() {
    let (x, mut scales, mut zeros) = (
        View::new(&[1.0_f32; 6], &[2, 3]).unwrap(),
        [7.0_f32; 2],
        [7_i8; 2],
    );
    let mut call = |options: Options, method, granularity, target| {
        ops::calibrate_with(
            &options,
            x,
            method,
            granularity,
            target,
            &mut scales,
            &mut zeros,
        )
    };
    let (plain, range) = (Options::new(), |min, max| {
        Options::new().clamp(Clamp::Range { min, max })
    });
    assert_refused(
        call(plain, MinMax, Granularity::PerAxis { axis: 2 }, DType::I8),
        "axis 2 of `x`",
    );
    assert_refused(
        call(plain, MinMax, Granularity::PerAxis { axis: 1 }, DType::I8),
        "[2], but needs [3]",
    );
    assert_refused(
        call(plain, MinMax, Granularity::PerTensor, DType::I8),
        "[2], but needs []",
    );
    assert_refused(
        call(
            plain,
            MinMax,
            Granularity::PerBlock { axis: 0, size: 0 },
            DType::I8,
        ),
        "block size",
    );
    assert_refused(
        call(plain, MinMax, ROWS, DType::U8),
        "is i8, but its codes are u8",
    );
    assert_refused(call(plain, MinMax, ROWS, DType::F32), "`target` is f32");
    assert_refused(
        call(plain, MinMax, ROWS, DType::F8E5M2),
        "must be Symmetric",
    );
    assert_refused(
        call(range(127, 300), MinMax, ROWS, DType::I8),
        "at least two codes",
    );
    assert_refused(
        call(range(0, 1), Centered, ROWS, DType::I8),
        "at least three codes",
    );
    assert_refused(
        call(plain, Centered, ROWS, DType::F4E2M1),
        "must be Symmetric",
    );
    assert_refused(
        call(range(-9, 0), Symmetric, ROWS, DType::I8),
        "holds 0 and 1",
    );
    assert_refused(
        call(plain.round(Round::Up), MinMax, ROWS, DType::I8),
        "`calibrate` is not declared for `round",
    );
    assert_refused(
        ops::calibrate(x, MinMax, ROWS, DType::I8, &mut scales, &mut zeros[..1]),
        "`zero_point` has shape",
    );
    assert_eq!((scales, zeros), ([7.0; 2], [7; 2]));
}
