//! The fused `quantize`.

use std::mem::MaybeUninit;

use qkernel_runtime::ops::Calibration::{self, Centered, MinMax, Symmetric};
use qkernel_runtime::prelude::*;

use crate::support::{Random, Trio, assert_refused, each_isa};

const ALL: Granularity = Granularity::PerTensor;
const TILES: Granularity = Granularity::PerTile {
    rows: 4,
    columns: 32,
};
const GRANULARITIES: [Granularity; 5] = [
    ALL,
    Granularity::PerAxis { axis: 1 },
    Granularity::PerBlock { axis: -1, size: 32 },
    Granularity::PerLine { axis: -1 },
    TILES,
];

/// Checks the op against the two that define it.
#[track_caller]
fn check(
    options: &Options,
    x: View<f32>,
    (method, target): (Calibration, DType),
    granularity: Granularity,
) -> Result<(), Error> {
    let shape = granularity.param_shape(x.shape())?;
    let blank = || -> Result<_, Error> {
        let codes = Tensor::zeros_dyn(target, x.shape())?;
        Ok((
            codes,
            Tensor::<f32>::zeros(&shape)?,
            Tensor::zeros_dyn(target, &shape)?,
        ))
    };
    let bytes = |(codes, scales, zeros): &(Tensor, Tensor<f32>, Tensor)| {
        [codes.as_bytes(), scales.as_bytes(), zeros.as_bytes()].concat()
    };
    let mut fused = blank()?;
    let (codes, scales, zeros) = &mut fused;
    ops::quantize_with(options, x, method, granularity, codes, scales, zeros)?;

    let mut apart = blank()?;
    let (codes, scales, zeros) = &mut apart;
    ops::calibrate(x, method, granularity, target, &mut *scales, &mut *zeros)?;
    let output = Quantized::new(codes, &*scales, &*zeros).with_granularity(granularity);
    ops::quantize_linear(x, output)?;
    assert!(
        bytes(&fused) == bytes(&apart),
        "{method:?} {target} {granularity:?} {options:?}"
    );
    Ok(())
}

#[test]
fn it_equals_calibrating_and_then_quantising() -> Result<(), Error> {
    let setups = [
        (Symmetric, DType::I8),
        (Symmetric, DType::I4),
        (Symmetric, DType::F8E4M3Fn),
        (Symmetric, DType::F4E2M1),
        (Centered, DType::I8),
        (Centered, DType::U16),
        (MinMax, DType::U8),
        (MinMax, DType::I8),
        (MinMax, DType::U4),
        (MinMax, DType::I2),
    ];
    let mut values = Random(1).floats(9 * 75);
    values[75..150].fill(0.0);
    // The second extreme needs a corrected scale.
    for extreme in [1.0, f32::MIN, f32::INFINITY] {
        values[400] = extreme;
        let x = View::new(&values, &[9, 75])?;
        for (options, granularity) in
            each_isa().flat_map(|options| GRANULARITIES.map(|each| (options, each)))
        {
            // The sign of a NaN is free.
            let is_defined = |(_, target): &(_, DType)| extreme.is_finite() || target.is_integer();
            for setup in setups.into_iter().filter(is_defined) {
                check(&options, x, setup, granularity)?;
            }
        }
    }
    Ok(())
}

#[test]
fn threads_give_the_same_codes() -> Result<(), Error> {
    let values = Random(2).floats(2700 * 2048);
    for granularity in [ALL, TILES] {
        let trio = Trio::default();
        let x = View::new(&values, &[2700, 2048])?;
        check(&trio.options(), x, (MinMax, DType::U4), granularity)?;
        assert!(trio.was_used());
    }
    Ok(())
}

#[test]
fn centered_bytes_hold_both_signs() -> Result<(), Error> {
    let mut codes = [0_u8; 4];
    let mut scale = 0.0_f32;
    let mut zero_point = 0_u8;
    let x = [-127.0_f32, -1.0, 0.0, 127.0];
    ops::quantize(&x, Centered, ALL, &mut codes, &mut scale, &mut zero_point)?;
    assert_eq!((codes, scale, zero_point), ([1, 127, 128, 255], 1.0, 128));
    Ok(())
}

#[test]
fn a_half_scale_divides_in_f32() -> Result<(), Error> {
    let mut codes = [0_i8; 2];
    let mut scale = [MaybeUninit::<f16>::uninit()];
    let x = [70_000.0_f32, 127.0 * 1024.0];
    ops::quantize(&x, Symmetric, ALL, &mut codes, &mut scale[..], &mut [9_i8])?;
    assert_eq!(codes, [68, 127]);
    Ok(())
}

#[test]
fn a_range_applies_to_both_steps_and_rounding_to_the_second() -> Result<(), Error> {
    let range = Clamp::Range { min: -3, max: 4 };
    let options = Options::new().clamp(range).round(Round::Down);
    let mut codes = [0_i8; 3];
    let mut scale = 0.0_f32;
    let x = [-8.0_f32, 3.9, 8.0];
    ops::quantize_with(
        &options,
        &x,
        Symmetric,
        ALL,
        &mut codes,
        &mut scale,
        &mut [9_i8],
    )?;
    assert_eq!((codes, scale), ([-3, 1, 4], 2.0));
    Ok(())
}

#[test]
fn each_tile_of_fp8_has_its_own_scale() -> Result<(), Error> {
    let ones = vec![f8e4m3fn::from_f32(1.0); 130 * 200];
    let scales = View::new(&[1.0_f32, 2.0, 3.0, 4.0], &[2, 2])?;
    let codes = Quantized::symmetric(View::new(&ones, &[130, 200])?, scales).per_tile(128, 128);
    let mut x = Tensor::<f32>::zeros(&[130, 200])?;
    ops::dequantize_linear(codes, &mut x)?;
    let corners = [[127, 127], [127, 128], [128, 127], [129, 199]];
    assert_eq!(
        corners.map(|index| x.get(&index)),
        [1.0, 2.0, 3.0, 4.0].map(Ok)
    );

    let tiles = Granularity::PerTile {
        rows: 128,
        columns: 128,
    };
    let again = ops::allocating::quantize::<f8e4m3fn>(&x, Symmetric, tiles)?;
    assert_eq!(
        again.scale().as_slice(),
        [1.0, 2.0, 3.0, 4.0].map(|scale| scale / 448.0)
    );
    assert!(
        again
            .codes()
            .as_slice()
            .iter()
            .all(|code| code.to_f32() == 448.0)
    );
    Ok(())
}

#[test]
fn bad_calls_write_nothing() -> Result<(), Error> {
    let x = View::new(&[1.0_f32; 6], &[2, 3])?;
    let lines = Granularity::PerLine { axis: 1 };
    let mut codes = [7_i8; 6];
    let mut scales = [7.0_f32; 2];
    let mut zeros = [7_i8; 2];
    let result = ops::quantize(x, MinMax, lines, &mut codes[..5], &mut scales, &mut zeros);
    assert_refused(result, "`codes` has shape [5], but needs [2, 3]");
    let result = ops::quantize(x, MinMax, lines, &mut codes, &mut scales, &mut zeros[..1]);
    assert_refused(result, "`zero_point` has shape [1], but needs [2, 1]");
    let result = ops::quantize(x, MinMax, lines, &mut codes, &mut scales, &mut [0_u8; 2]);
    assert_refused(result, "is u8, but its codes are i8");
    let wide = View::new(&[1.0_f64; 6], &[2, 3])?.into_dyn();
    let result = ops::quantize(wide, MinMax, lines, &mut codes, &mut scales, &mut zeros);
    assert_refused(result, "x: f64");
    assert_eq!((codes, scales, zeros), ([7; 6], [7.0; 2], [7; 2]));
    Ok(())
}
