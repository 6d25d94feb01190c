//! The same bits on every back end and target, whatever a lane's neighbours hold.

use std::vec::Vec;

use super::Function::{self, Cos, Erf, Exp, Ln, Rsqrt, Sigmoid, Sin, Tanh};
use super::{FUNCTIONS, canonical, edges, sample, scrambled};
use crate::Isa;

/// Checksums in `f32` and `f64`. They show that targets agree, not that they are right, and change with a refit.
const CHECKSUMS: [(Function, u64, u64); 8] = [
    (Exp, 0xf34f_714e_7010_7fb5, 0x7595_ec95_92bb_db86),
    (Ln, 0x6235_ca13_6d79_2724, 0x5895_3171_f917_4390),
    (Sin, 0x4aab_f49e_e75c_de23, 0x415a_84db_77f2_00ff),
    (Cos, 0x7955_fe96_b853_7cef, 0x9391_4cb8_ccce_0145),
    (Rsqrt, 0xd2bf_1630_a894_0174, 0xe9e7_71c8_1ac8_06df),
    (Tanh, 0x154a_da4f_bce8_c872, 0x1a12_20dd_8a12_a65f),
    (Sigmoid, 0xca13_0a37_1045_9d11, 0xee76_4baa_b001_2c63),
    (Erf, 0x0b6f_d93e_ae8b_52ef, 0x129a_a332_cc5b_7d65),
];

fn checksum<T: Into<f64>>(results: impl IntoIterator<Item = T>) -> u64 {
    results
        .into_iter()
        .fold(0, |sum, result| scrambled(sum ^ canonical(result)))
}

fn inputs() -> Vec<f32> {
    [sample(8192), edges()].concat()
}

#[test]
fn f32_checksums_match_on_every_back_end() {
    let inputs = inputs();
    for isa in Isa::available().unwrap() {
        let sums =
            CHECKSUMS.map(|(function, ..)| (function, checksum(function.of_slice(isa, &inputs))));
        assert_eq!(
            sums,
            CHECKSUMS.map(|(function, sum, _)| (function, sum)),
            "on {isa}"
        );
    }
}

#[test]
fn f64_checksums_match() {
    let any_bits = (0..8192).map(|index| f64::from_bits(scrambled(index)));
    let inputs: Vec<f64> = inputs()
        .into_iter()
        .map(f64::from)
        .chain(any_bits)
        .collect();
    let sums = CHECKSUMS.map(|(function, ..)| {
        (
            function,
            checksum(inputs.iter().map(|&x| function.of_f64(x))),
        )
    });
    assert_eq!(sums, CHECKSUMS.map(|(function, _, sum)| (function, sum)));
}

#[test]
fn a_rare_lane_does_not_change_its_neighbours() {
    let plain = [sample(1024), edges()].concat();
    // A period of three puts a NaN and an infinity in every vector, and the values under test in every lane.
    let mixed: Vec<f32> = plain
        .iter()
        .flat_map(|&x| [x, f32::NAN, f32::INFINITY])
        .collect();
    for function in FUNCTIONS {
        let alone = function.of_slice(Isa::Scalar, &plain);
        for isa in Isa::available().unwrap() {
            let results = function.of_slice(isa, &mixed);
            for ((x, &alone), &result) in plain.iter().zip(&alone).zip(results.iter().step_by(3)) {
                assert_eq!(
                    canonical(result),
                    canonical(alone),
                    "{function:?}({x:e}) on {isa}"
                );
            }
        }
    }
}
