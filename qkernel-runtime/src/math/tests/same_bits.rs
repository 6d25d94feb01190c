//! The same bits on every back end and target, whatever a lane's neighbours hold.

use std::vec::Vec;

use super::functions::Function::{self, *};
use super::inputs::{canonical, inputs, scrambled};
use crate::isa::Isa;

/// Checksums in `f32` and `f64`. They show that targets agree, not that they are right, and change
/// with a refit.
const CHECKSUMS: [(Function, u64, u64); Function::ALL.len()] = [
    (Exp, 0x1272_0748_5e58_962b, 0x9246_ccbf_87b0_19d5),
    (Exp2, 0x7d68_6ab1_ded9_9d75, 0x42e0_f56f_1646_7be2),
    (ExpM1, 0xec0f_0fa6_84ee_4dc4, 0x88d6_407a_4748_941f),
    (Ln, 0x9337_4d3b_7e8d_fb4b, 0xb628_06c5_cef2_50ec),
    (Log2, 0xf52a_118a_45f9_00d2, 0x3c67_9b58_c6f8_c9d7),
    (Log10, 0x1186_8f0b_f205_9e2c, 0x33ab_c4f0_8adb_2f34),
    (Ln1p, 0xb80b_c82f_c5fa_eb7f, 0x3c5a_6095_af8a_30a1),
    (Sin, 0x5485_c57f_612d_8341, 0x33e7_182c_d077_6028),
    (Cos, 0xc519_eec1_8880_3fc0, 0x6985_f27f_c32a_4a5d),
    (Atan, 0x9124_0587_1626_5da6, 0x34b4_050a_7959_3206),
    (Rsqrt, 0x302f_88b6_12fb_9203, 0xc460_ec5b_cdfc_d2c6),
    (Tanh, 0x4a77_3156_352e_f7ba, 0xe12c_ca54_4657_7937),
    (Sigmoid, 0x90f9_a123_f58d_d7c4, 0x6574_b552_df3e_0ba2),
    (Erf, 0x9534_2b25_171c_2015, 0xe36e_95ad_a335_69e6),
    (Powf, 0x20c9_ddd8_616b_a473, 0xe50c_1d8e_b3cd_979e),
    (Atan2, 0x28af_72c7_9303_7285, 0x08cf_1348_ed12_f1ce),
    (Hypot, 0x04e7_3baa_1fa3_c7a3, 0x1456_d25d_0824_0291),
];

const SEEDS: u64 = 4096;

fn checksum<T: Into<f64>>(results: impl IntoIterator<Item = T>) -> u64 {
    results
        .into_iter()
        .fold(0, |sum, result| scrambled(sum ^ canonical(result)))
}

fn f64_checksum(function: Function) -> u64 {
    let widened = inputs(function, SEEDS)
        .into_iter()
        .map(|input| input.map(f64::from));
    let any_bits = (0..SEEDS).map(|seed| [seed, SEEDS + seed].map(scrambled).map(f64::from_bits));
    checksum(widened.chain(any_bits).map(|input| function.of_f64(input)))
}

#[test]
fn checksums_match_on_every_back_end() {
    for isa in Isa::available().unwrap() {
        let sums = CHECKSUMS.map(|(function, ..)| {
            let single = checksum(function.of_slice(isa, &inputs(function, SEEDS)));
            (function, single, f64_checksum(function))
        });
        assert!(sums == CHECKSUMS, "on {isa} they are {sums:x?}");
    }
}

#[test]
fn a_rare_lane_does_not_change_its_neighbours() {
    for &function in Function::ALL {
        let plain = inputs(function, 512);
        // A period of three puts a NaN and an infinity in every vector, and the values under test
        // in every lane.
        let with_rare = |&input| [input, [f32::NAN; 2], [f32::INFINITY; 2]];
        let mixed: Vec<_> = plain.iter().flat_map(with_rare).collect();
        let alone = function.of_slice(Isa::Scalar, &plain);
        for isa in Isa::available().unwrap() {
            let results = function.of_slice(isa, &mixed);
            for (at, input) in plain.iter().enumerate() {
                let result = canonical(results[3 * at]);
                assert_eq!(
                    result,
                    canonical(alone[at]),
                    "{function:?}{input:?} on {isa}"
                );
            }
        }
    }
}
