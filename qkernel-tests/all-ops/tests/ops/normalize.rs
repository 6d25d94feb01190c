//! `softmax`, `rms_norm` and `layer_norm`.

use qkernel_runtime::prelude::*;

use crate::sum::ordered_sum;
use crate::support::{Random, each_isa};

#[track_caller]
fn assert_near(got: &[f32], expected: impl IntoIterator<Item = f64>, tolerance: f64) {
    let expected: Vec<f64> = expected.into_iter().collect();
    assert_eq!(got.len(), expected.len());
    for (&got, expected) in got.iter().zip(expected) {
        let error = (f64::from(got) - expected).abs();
        assert!(error <= tolerance * expected.abs(), "{got}, not {expected}");
    }
}

fn finite_floats(seed: u64, len: usize) -> Vec<f32> {
    let values = Random(seed).floats(len).into_iter();
    values.map(|value| value.max(-500.0) / 64.0).collect()
}

#[test]
fn softmax_of_masked_scores() -> Result<(), Error> {
    let mut scores = [f32::NEG_INFINITY, 0.0, 0.0];
    ops::softmax(InPlace, &mut scores)?;
    assert_eq!(scores, [0.0, 0.5, 0.5]);
    ops::softmax(f32::NEG_INFINITY, &mut scores)?;
    assert!(scores.iter().all(|share| share.is_nan()));
    Ok(())
}

#[test]
fn layer_norm_survives_a_large_mean() -> Result<(), Error> {
    let mut x = [50_000.0_f32, 50_001.0, 50_002.0, 50_003.0];
    ops::layer_norm(InPlace, 1.0_f32, 0.0_f32, 1e-5, &mut x)?;
    assert_near(&x, [-1.34164, -0.44721, 0.44721, 1.34164], 1e-5);

    let mut constant = [4321.0_f32; 256];
    ops::layer_norm(InPlace, 1.0_f32, 0.0_f32, 1e-5, &mut constant)?;
    assert_eq!(constant, [0.0; 256]);
    Ok(())
}

#[test]
fn rms_norm_squares_halves_in_f32() -> Result<(), Error> {
    let mut x = [300.0, -400.0, 0.0, 0.0].map(f16::from_f32);
    ops::rms_norm(InPlace, f16::ONE, 1e-6, &mut x)?;
    assert_eq!(x, [1.2, -1.6, 0.0, 0.0].map(f16::from_f32));
    Ok(())
}

#[test]
fn rows_of_any_length_follow_the_formulas() -> Result<(), Error> {
    for (options, len) in
        each_isa().flat_map(|options| [1, 7, 64, 100, 9001].map(|len| (options, len)))
    {
        let values = finite_floats(1, 3 * len);
        let weight = finite_floats(2, len);
        let x = View::new(&values, &[3, len])?;
        let mut out = Tensor::<f32>::zeros(&[3, len])?;
        let normalised = |row: Vec<f32>| {
            let squares: Vec<f32> = row.iter().map(|value| value * value).collect();
            let root = f64::from(ordered_sum(&squares) / len as f32 + 1e-5).sqrt();
            let scale = move |(value, &weight)| f64::from(value) / root * f64::from(weight);
            row.into_iter().zip(&weight).map(scale)
        };

        ops::rms_norm_with(&options, x, &weight, 1e-5, &mut out)?;
        let rows = values.chunks(len).map(<[f32]>::to_vec);
        assert_near(out.as_slice(), rows.flat_map(normalised), 5e-7);

        ops::layer_norm_with(&options, x, &weight, 0.0_f32, 1e-5, &mut out)?;
        let centred = values.chunks(len).map(|row| {
            let mean = ordered_sum(row) / len as f32;
            row.iter().map(|value| value - mean).collect()
        });
        assert_near(out.as_slice(), centred.flat_map(normalised), 5e-7);

        ops::softmax_with(&options, x, &mut out)?;
        let shares = values.chunks(len).flat_map(|row| {
            let greatest = row.iter().copied().fold(f32::MIN, f32::max);
            let powers = row
                .iter()
                .map(move |value| f64::from(value - greatest).exp());
            let total: f64 = powers.clone().sum();
            powers.map(move |power| power / total)
        });
        assert_near(out.as_slice(), shares, 2e-6);
    }
    Ok(())
}

#[test]
fn another_axis_may_be_the_group() -> Result<(), Error> {
    let x = View::new(&[0.0_f32, 9.0, 0.0, f32::NEG_INFINITY], &[2, 2])?;
    let mut out = Tensor::<f32>::zeros(&[2, 2])?;
    let columns = Options::new().group(Granularity::PerLine { axis: 0 });
    ops::softmax_with(&columns, x, &mut out)?;
    assert_eq!(out.as_slice(), [0.5, 1.0, 0.5, 0.0]);
    Ok(())
}
