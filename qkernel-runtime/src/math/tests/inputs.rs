//! Arguments to test on. They come from exact operations, so every target makes the same ones.

use core::f32::consts::{FRAC_PI_2, PI};
use std::vec::Vec;

use super::functions::{Arguments, Function};

/// The bits of a value, with all NaNs alike.
pub fn canonical(value: impl Into<f64>) -> u64 {
    let value = value.into();
    if value.is_nan() {
        u64::MAX
    } else {
        value.to_bits()
    }
}

/// Well-mixed bits, the same on every run.
pub fn scrambled(index: u64) -> u64 {
    let mixed = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ (mixed >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn within(limit: f32, word: u32) -> f32 {
    word.cast_signed() as f32 / 2_147_483_648.0 * limit
}

/// Several kinds of arguments for each seed.
pub fn sample(function: Function, seeds: impl Iterator<Item = u64>) -> Vec<Arguments> {
    let mut inputs = Vec::new();
    for seed in seeds {
        let [a, b] = [2 * seed, 2 * seed + 1].map(|index| (scrambled(index) >> 32) as u32);
        inputs.push([f32::from_bits(a), f32::from_bits(b)]);
        inputs.push([within(128.0, a), within(128.0, b)]);
        inputs.push([within(4.0, a), within(4.0, b)]);
        if function == Function::Powf {
            // The logarithm's error counts most where the result is about to leave the range.
            let near_one = 1.0 + within(0.3, a) / (1 << (a % 4 * (a / 4 % 6))) as f32;
            for base in [f32::from_bits(a >> 1), near_one] {
                inputs.push([base, within(106.0, b) / libm::logf(base)]);
            }
            inputs.push([within(4.0, a), within(64.0, b).floor()]);
            // And where the exponent is about to get a more precise logarithm.
            inputs.push([f32::from_bits(a >> 1), 4.0 + within(0.2, b)]);
        } else if function.arity() == 2 {
            // Of one size, whatever that is.
            inputs.push([f32::from_bits(a), f32::from_bits(a) * within(2.0, b)]);
        }
    }
    inputs
}

/// Both signs of the values around each place where a function changes its path, overflows,
/// underflows or peaks. For two arguments, every pair of the values that C99 singles out.
pub fn edges(function: Function) -> Vec<Arguments> {
    #[rustfmt::skip]
    const PLACES: [f32; 23] = [
        0.0, f32::MIN_POSITIVE, 0.749_894_5, 1.0, FRAC_PI_2, PI, 3.92, 3.0 * FRAC_PI_2, 10.0, 32.0, 86.0,
        86.643_4, 87.0, 87.336_55, 88.722_84, 89.0, 103.972_08, 104.5, 126.0, 128.0, 150.0,
        1_048_576.0, f32::INFINITY,
    ];
    #[rustfmt::skip]
    const SPECIAL: [f32; 11] = [
        0.0, f32::MIN_POSITIVE, 0.5, 1.0, 2.0, 3.0, 4.0, 8_388_608.0, 16_777_216.0, 1e30,
        f32::INFINITY,
    ];

    if function.arity() == 1 {
        return around(&PLACES, 32).into_iter().map(|x| [x, 0.0]).collect();
    }
    let values = around(&SPECIAL, 1);
    let pairs_with = |&first| values.iter().map(move |&second| [first, second]);
    values.iter().flat_map(pairs_with).collect()
}

/// The neighbours of 0 include a quiet NaN, and those of infinity a signalling one.
fn around(centres: &[f32], reach: i32) -> Vec<f32> {
    let neighbours = |centre: &f32| {
        let bits = centre.to_bits();
        (-reach..=reach).map(move |step| f32::from_bits(bits.wrapping_add_signed(step)))
    };
    let values = centres.iter().flat_map(neighbours);
    values.flat_map(|x| [x, -x]).collect()
}

/// A sample of `count` seeds, and the edges.
pub fn inputs(function: Function, count: u64) -> Vec<Arguments> {
    [sample(function, 0..count), edges(function)].concat()
}
