//! Formulas that start from a CPU's estimate, whose bits differ between makers.

use half::f16;

use crate::math::roots::refine_rsqrt;
use crate::simd::Single;

#[test]
fn any_allowed_estimate_of_a_reciprocal_root_gives_the_right_f16() {
    let bound = 1.5 / 4096.0;
    // Every other positive number is one of these times a power of 4, which scales all exactly.
    for code in f16::ONE.to_bits()..f16::from_f32(4.0).to_bits() {
        let x = f16::from_bits(code).to_f32();
        let root = 1.0 / f64::from(x).sqrt();
        let expected = f16::from_f32(root as f32);
        let [least, greatest] = [1.0 - bound, 1.0 + bound].map(|factor| (root * factor) as f32);
        for estimate in least.to_bits()..=greatest.to_bits() {
            let refined = f32::from_bits(refine_rsqrt(Single, x.to_bits(), estimate));
            assert!(f16::from_f32(refined) == expected, "{x} from {estimate:#x}");
        }
    }
}
