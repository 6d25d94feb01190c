//! The same bits on every back end and target, whatever a lane's neighbours hold.

use std::vec::Vec;

use super::functions::Function::{self, *};
use super::inputs::{canonical, inputs, scrambled};
use crate::isa::Isa;

/// Checksums in `f32` and `f64`. They show that targets agree, not that they are right, and change
/// with a refit.
const CHECKSUMS: [(Function, u64, u64); Function::ALL.len()] = [
    (Exp, 0x52c6_2d8a_8bf6_ec5b, 0xd908_b12d_61d5_9b09),
    (Exp2, 0xabe8_a6ce_0171_441e, 0x4ce5_cadb_1c3a_c867),
    (ExpM1, 0xf4f3_17c2_7069_db69, 0x34f1_350d_c682_d78f),
    (Ln, 0x6beb_2599_9b3d_0451, 0xc78a_2a84_ad8b_7951),
    (Log2, 0x7c37_b8fe_737a_c338, 0x4e4a_b98b_eca6_107a),
    (Log10, 0xd2d3_1ceb_78b0_9329, 0x4c50_a770_08de_1706),
    (Ln1p, 0x347e_8968_064e_b399, 0x98a0_d4d6_234a_6cbd),
    (Sin, 0xbb30_cb21_17ae_e8f0, 0xd835_673f_3cd3_3eea),
    (Cos, 0x05ec_91b1_2b07_0c2c, 0x65ee_33e8_34e8_361a),
    (Atan, 0x11ad_050f_d0bc_cb43, 0xa44e_98f6_48d2_e253),
    (Rsqrt, 0xfa69_d861_bb16_bc8a, 0xed4a_7d33_6705_83ae),
    (Tanh, 0xf8de_7a14_03e4_f667, 0x6b37_599e_2f76_37c5),
    (Sigmoid, 0x2f39_1d61_ae59_d97a, 0x86d8_5280_08a3_0984),
    (Erf, 0x2bee_55df_209b_d4dd, 0x0194_278f_c2eb_3364),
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
