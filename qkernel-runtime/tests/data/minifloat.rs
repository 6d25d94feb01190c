//! Decoding is checked against `ml_dtypes`, and encoding against a search of the decoded values.

use qkernel_runtime::__private::minifloat::{decode, encode, encode_integer};
use qkernel_runtime::DType::{self, Bf16, F4E2M1, F8E4M3Fn, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, F16};

use crate::model::Random;

const WRITABLE: [DType; 7] = [F16, Bf16, F8E4M3Fn, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, F4E2M1];

#[test]
fn every_code_decodes_as_in_ml_dtypes() {
    // The same hash over the `float32` values that ml_dtypes 0.7.0, or for `f16` NumPy, gives the codes.
    let hashes = [
        (DType::F16, 787_130_974_262_644_240),
        (DType::Bf16, 2_301_346_250_745_324_256),
        (DType::F8E4M3Fn, 1_974_802_693_923_435_400),
        (DType::F8E4M3Fnuz, 2_238_444_600_257_742_465),
        (DType::F8E5M2, 473_843_384_621_551_408),
        (DType::F8E5M2Fnuz, 2_096_721_246_194_310_211),
        (DType::F4E2M1, 920_537_824_960_298_416),
        (DType::F8E8M0, 2_053_123_568_012_345_773),
    ];
    for (dtype, expected) in hashes {
        let hash = (0..1_u32 << dtype.bits())
            .map(|code| decode(dtype, code as u16))
            .fold(0_u128, |hash, value| {
                (hash * 1_000_003
                    + if value.is_nan() {
                        1
                    } else {
                        value.to_bits().into()
                    })
                    % ((1 << 61) - 1)
            });
        assert_eq!(hash, expected, "{dtype}");
    }
}

/// The non-negative finite values in the order of their codes, then the one that a wider exponent would add.
fn ladder(dtype: DType) -> Vec<f64> {
    let values = (0..1 << (dtype.bits() - 1)).map(|code| f64::from(decode(dtype, code)));
    let mut values: Vec<f64> = values.take_while(|value| value.is_finite()).collect();
    values.push(2.0 * values[values.len() - 1] - values[values.len() - 2]);
    values
}

/// Checks `code` for a value whose nearest rung of the ladder is `rung`.
#[track_caller]
fn check(dtype: DType, ladder: &[f64], (negative, rung): (bool, usize), saturate: bool, code: u16) {
    let max = ladder.len() - 2;
    let magnitude = match dtype {
        _ if rung <= max => ladder[rung],
        F16 | Bf16 => f64::INFINITY,
        F4E2M1 => ladder[max],
        _ if saturate => ladder[max],
        F8E5M2 => f64::INFINITY,
        _ => f64::NAN,
    };
    let unsigned_zero = rung == 0 && matches!(dtype, F8E4M3Fnuz | F8E5M2Fnuz);
    let expected = if negative && !unsigned_zero {
        -magnitude
    } else {
        magnitude
    };
    let actual = f64::from(decode(dtype, code));
    let same = actual.to_bits() == expected.to_bits() || (actual.is_nan() && expected.is_nan());
    assert!(
        same && u32::from(code) >> dtype.bits() == 0,
        "{dtype}: {code:#x} is {actual}, not {expected}"
    );
}

#[test]
fn floats_round_once_to_nearest_even() {
    let mut random = Random::new(1);
    for dtype in WRITABLE {
        let ladder = ladder(dtype);
        let mut cases = vec![
            (f64::from_bits(1), 0),
            (f64::MAX, usize::MAX),
            (f64::INFINITY, usize::MAX),
        ];
        for (rung, pair) in ladder.windows(2).enumerate() {
            let tie = (pair[0] + pair[1]) / 2.0;
            let off = (tie - pair[0]) * (1 + random.below(999)) as f64 / 1000.0;
            cases.extend(
                [pair[0], pair[0].next_up(), tie - off, tie.next_down()].map(|value| (value, rung)),
            );
            cases.extend(
                [tie.next_up(), tie + off, pair[1].next_down(), pair[1]]
                    .map(|value| (value, rung + 1)),
            );
            cases.push((tie, rung + rung % 2));
        }
        for saturate in [false, true] {
            for &(value, rung) in &cases {
                check(
                    dtype,
                    &ladder,
                    (false, rung),
                    saturate,
                    encode(dtype, value, saturate),
                );
                check(
                    dtype,
                    &ladder,
                    (true, rung),
                    saturate,
                    encode(dtype, -value, saturate),
                );
            }
            for code in [f64::NAN, -f64::NAN].map(|nan| encode(dtype, nan, saturate)) {
                assert!(
                    if dtype == F4E2M1 {
                        code == 0
                    } else {
                        decode(dtype, code).is_nan()
                    },
                    "{dtype}"
                );
            }
        }
    }
}

#[test]
fn integers_round_once_to_nearest_even() {
    for dtype in WRITABLE {
        let ladder = ladder(dtype);
        let mut cases = vec![(u128::MAX, usize::MAX)];
        for (rung, pair) in ladder.windows(2).enumerate() {
            if pair[0] >= 1.0 && pair[0].fract() == 0.0 {
                cases.push((pair[0] as u128, rung));
            }
            // Above 2^53, going through `f64` would turn a tie's neighbours into ties.
            if pair[1] - pair[0] >= 2.0 {
                let tie = ((pair[0] + pair[1]) / 2.0) as u128;
                cases.extend([(tie - 1, rung), (tie, rung + rung % 2), (tie + 1, rung + 1)]);
            }
        }
        for (negative, saturate) in [(false, false), (false, true), (true, false), (true, true)] {
            assert_eq!(encode_integer(dtype, negative, 0, saturate), 0);
            for &(magnitude, rung) in &cases {
                check(
                    dtype,
                    &ladder,
                    (negative, rung),
                    saturate,
                    encode_integer(dtype, negative, magnitude, saturate),
                );
            }
        }
    }
}
