//! Calibration never destroys finite data. Quantising is done here, in plain scalar code.

use qkernel_runtime::ops::Calibration::{self, Centered, MinMax, Symmetric};
use qkernel_runtime::ops::allocating;
use qkernel_runtime::prelude::*;

use crate::support::{Random, each_isa};

const ALL: Granularity = Granularity::PerTensor;

/// A method, and the dtypes and range that it is used with.
#[derive(Debug, Clone, Copy)]
struct Setup {
    method: Calibration,
    target: DType,
    min: f32,
    max: f32,
    scale: DType,
}

/// The float codes: their greatest value, and their number of fraction bits.
const FLOAT_CODES: [(DType, f32, i32); 5] = [
    (DType::F8E4M3Fn, 448.0, 3),
    (DType::F8E4M3Fnuz, 240.0, 3),
    (DType::F8E5M2, 57344.0, 2),
    (DType::F8E5M2Fnuz, 57344.0, 2),
    (DType::F4E2M1, 6.0, 1),
];

const INTEGER_CODES: [(DType, f32, f32); 12] = [
    (DType::U2, 0.0, 3.0),
    (DType::I2, -2.0, 1.0),
    (DType::U4, 0.0, 15.0),
    (DType::I4, -8.0, 7.0),
    (DType::U8, 0.0, 255.0),
    (DType::I8, -128.0, 127.0),
    (DType::U16, 0.0, 65535.0),
    (DType::I16, -32768.0, 32767.0),
    (DType::I8, -127.0, 127.0),
    (DType::I8, -1.0, 1.0),
    (DType::U8, 0.0, 1.0),
    (DType::I16, -2000.0, 2047.0),
];

fn setups() -> Vec<Setup> {
    let mut setups = Vec::new();
    for scale in [DType::F32, DType::F16, DType::Bf16] {
        let floats = FLOAT_CODES.map(|(target, max, _)| (target, -max, max));
        for (target, min, max) in INTEGER_CODES.into_iter().chain(floats) {
            for method in [MinMax, Symmetric, Centered] {
                let suits = match method {
                    Centered => target.is_integer() && max - min >= 2.0,
                    MinMax => target.is_integer(),
                    _ => true,
                };
                setups.extend(suits.then_some(Setup {
                    method,
                    target,
                    min,
                    max,
                    scale,
                }));
            }
        }
    }
    setups
}

impl Setup {
    /// The scale and zero point of each pair.
    fn calibrate(self, options: Options, pairs: &[[f32; 2]]) -> Result<Vec<(f32, f32)>, Error> {
        let options = options.clamp(Clamp::Range {
            min: self.min as i128,
            max: self.max as i128,
        });
        let x = View::new(pairs.as_flattened(), &[pairs.len(), 2])?;
        let rows = Granularity::PerAxis { axis: 0 };
        let (scales, zero_points) =
            allocating::calibrate_dyn(&options, x, self.method, rows, self.target, self.scale)?;
        Ok(widened(&scales)?
            .into_iter()
            .zip(widened(&zero_points)?)
            .collect())
    }

    fn fixed_zero(self) -> Option<f32> {
        match self.method {
            MinMax => None,
            Centered => Some(((self.min + self.max) / 2.0).ceil()),
            _ => Some(0.0),
        }
    }

    /// The distance between the codes around `value`, ignoring a float's denormals.
    fn gap_at(self, value: f32) -> f32 {
        let float = FLOAT_CODES.iter().find(|code| code.0 == self.target);
        float.map_or(1.0, |&(_, _, fraction_bits)| {
            let exponent = value.abs().max(1.0).log2().floor() as i32;
            2.0_f32.powi(exponent - fraction_bits)
        })
    }

    fn round_trip(self, x: f32, (scale, zero): (f32, f32)) -> f32 {
        let quotient = (x / scale).clamp(-1e6, 1e6);
        let gap = self.gap_at(quotient);
        let code = (quotient / gap).round_ties_even() * gap + zero;
        (code.clamp(self.min, self.max) - zero) * scale
    }

    /// `value` in the scale's dtype, moved by `steps` of that dtype's values.
    fn stored(self, value: f32, steps: i16) -> f32 {
        let moved = |bits: u16| bits.wrapping_add_signed(steps);
        match self.scale {
            DType::F16 => f16::from_bits(moved(f16::from_f32(value).to_bits())).into(),
            DType::Bf16 => bf16::from_bits(moved(bf16::from_f32(value).to_bits())).into(),
            _ => f32::from_bits(value.to_bits().wrapping_add_signed(steps.into())),
        }
    }

    fn check(self, [lo, hi]: [f32; 2], got: (f32, f32)) {
        let context = format_args!("{self:?} on [{lo:e}, {hi:e}] gave {got:?}");
        let (scale, zero) = got;
        let steps = self.max - self.fixed_zero().unwrap_or(self.min);
        let gap = self.gap_at(self.max);
        let narrow_width = if self.method == MinMax {
            hi - lo
        } else {
            hi.max(-lo)
        };
        let (width, plain) = if narrow_width.is_finite() {
            (f64::from(narrow_width), narrow_width / steps)
        } else {
            let half = hi / 2.0 - lo / 2.0;
            (f64::from(half) * 2.0, half / steps * 2.0)
        };
        let clips = |scale: f32| (width / f64::from(scale)) as f32 > steps + gap;
        let zero_for = |scale: f32| {
            let free = (self.min - lo / scale).round_ties_even();
            self.fixed_zero().unwrap_or(free.clamp(self.min, self.max))
        };
        let is_finite = |params| {
            [lo, hi]
                .iter()
                .all(|&x| self.round_trip(x, params).is_finite())
        };
        assert!(
            scale > 0.0 && scale.is_finite() && is_finite(got),
            "{context}"
        );

        let greatest = self.stored(f32::INFINITY, -1);
        let rounded = self.stored(plain, 0);
        let expected = self.stored(plain, clips(rounded).into()).min(greatest);
        if width == 0.0 {
            assert_eq!(got, (1.0, zero_for(1.0)), "{context}");
        } else if rounded > greatest {
            assert_eq!(scale, greatest, "{context}");
            assert!(plain.is_infinite() || zero == zero_for(plain), "{context}");
        } else if is_finite((expected, zero_for(expected))) {
            assert_eq!(got, (expected, zero_for(expected)), "{context}");
        } else {
            // Half a step of the farthest code may be needed, and `bf16` scales are sparse.
            let nearby = 1.0
                + gap / steps
                + if self.scale == DType::Bf16 {
                    0.07
                } else {
                    1e-6
                };
            assert!(
                scale / expected <= nearby && !clips(scale.next_up()),
                "{context}"
            );
            assert_eq!(zero, zero_for(scale), "{context}");
        }
    }
}

/// The values of integer or scale elements. Those of float codes are zero points, with no bit set.
fn widened(tensor: &Tensor) -> Result<Vec<f32>, Error> {
    macro_rules! widen {
        ($($type:ty: $convert:expr),*) => {$(
            if let Ok(view) = tensor.view().downcast::<$type>() {
                return Ok(view.to_vec()?.into_iter().map($convert).collect());
            }
        )*};
    }
    widen!(f32: f32::from, f16: f32::from, bf16: f32::from);
    widen!(u8: f32::from, i8: f32::from, u16: f32::from, i16: f32::from);
    widen!(u4: u4::to_f32, i4: i4::to_f32, u2: u2::to_f32, i2: i2::to_f32);
    assert!(tensor.as_bytes().iter().all(|&byte| byte == 0));
    Ok(vec![0.0; tensor.len()])
}

/// Pairs `[lo, hi]` of every size, and many at both ends of `f32`.
fn extreme_pairs() -> Vec<[f32; 2]> {
    let mut random = Random(7);
    let edges = [
        0.0,
        1e-45,
        f32::MIN_POSITIVE,
        65504.0,
        bf16::MAX.into(),
        f32::MAX,
    ];
    let mut pairs: Vec<_> = edges
        .iter()
        .flat_map(|lo| edges.map(|hi| [-lo, hi]))
        .collect();
    for index in 0..=1000 {
        let fraction = index as f32 / 1000.0;
        let any = f32::from_bits(random.below(0x7f80_0000) as u32);
        let tiny = f32::from_bits(random.below(2 << (index % 24)) as u32);
        let huge = f32::from_bits(f32::MAX.to_bits() - random.below(1 << (index % 24)) as u32);
        for peak in [any, tiny, huge, f32::MAX] {
            pairs.extend([[-peak, peak * fraction], [-peak * fraction, peak]]);
        }
    }
    pairs
}

#[test]
fn scales_are_corrected_exactly_where_data_would_be_lost() -> Result<(), Error> {
    let pairs = extreme_pairs();
    for (setup, options) in setups()
        .into_iter()
        .zip(each_isa().collect::<Vec<_>>().into_iter().cycle())
    {
        for (&pair, got) in pairs.iter().zip(setup.calibrate(options, &pairs)?) {
            setup.check(pair, got);
        }
    }
    Ok(())
}

#[test]
fn an_infinite_input_still_gives_an_infinite_scale() -> Result<(), Error> {
    let pairs = [[f32::NEG_INFINITY, 1.0], [f32::MIN, f32::INFINITY]];
    for setup in setups() {
        for (scale, _) in setup.calibrate(Options::new(), &pairs)? {
            assert_eq!(scale, f32::INFINITY, "{setup:?}");
        }
    }
    Ok(())
}

#[test]
fn dynamic_quantisation_holds_huge_and_tiny_ranges() -> Result<(), Error> {
    let huge = 1.25 * 2.0_f32.powi(120);
    let tiny = f32::from_bits(1);
    let cases = [
        (huge, [-100.0, 0.0, 155.0], 100, [0, 100, 255]),
        (tiny, [0.0, 3.0, 100.0], 0, [0, 3, 100]),
    ];
    for (unit, multiples, zero_point, expected) in cases {
        let x = multiples.map(|multiple| multiple * unit);
        let mut codes = [9_u8; 3];
        assert_eq!(
            ops::dynamic_quantize_linear(&x, &mut codes)?,
            (unit, zero_point)
        );
        assert_eq!(codes, expected);
        let (scale, zero) = allocating::calibrate::<u8, f32>(&x, MinMax, ALL)?;
        assert_eq!((scale.get(&[])?, zero.get(&[])?), (unit, zero_point));
    }
    Ok(())
}

#[test]
fn half_scales_neither_clip_nor_overflow() -> Result<(), Error> {
    let least = 2.0_f32.powi(-24);
    for (x, expected) in [
        ([0.0, 189.0 * least], 2.0 * least),
        ([131_008.0, 1e7], 65504.0),
    ] {
        let (scale, _) = allocating::calibrate::<i8, f16>(&x, Symmetric, ALL)?;
        assert_eq!(scale.get(&[])?.to_f32(), expected);
    }
    // The stored scale would give 255, and leave no code for the positive values.
    let (_, zero_point) = allocating::calibrate::<u8, f16>(&[-1e9_f32, 4e9], MinMax, ALL)?;
    assert_eq!(zero_point.get(&[])?, 51);
    Ok(())
}

#[test]
fn the_least_f32_comes_back_finite() -> Result<(), Error> {
    let quantized = allocating::quantize::<i8>(&[f32::MIN, 0.0], Symmetric, ALL)?;
    let back = allocating::dequantize_linear::<f32>(&quantized)?;
    assert!((f32::MIN..f32::MIN * 0.999_999).contains(&back.as_slice()[0]));
    assert_eq!(back.as_slice()[1], 0.0);
    Ok(())
}
