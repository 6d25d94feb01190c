//! Random kernels store the same bits on every instruction set as their unoptimised references, and
//! those the same on every architecture. Random twins store what their text gives as plain Rust.

use qkernel_random_specs::Random;
use qkernel_runtime::__private::checksum;
use qkernel_runtime::Kernel;
use qkernel_runtime::prelude::*;

/// A line for each of the default seeds, recorded on x86-64. They change when the generator, the
/// samples of `verify` or a math function does.
const CHECKSUMS: &str = include_str!("checksums.txt");

fn check(kernel: Kernel, seed: usize, source: &str) {
    if let Err(error) = kernel.verify() {
        panic!("{error}\n\n{source}\n\n{}", kernel.explain());
    }
    if let Some(recorded) = CHECKSUMS.lines().nth(seed) {
        let line = format!("{seed} {:016x}", checksum(&kernel).unwrap());
        assert!(
            line == recorded,
            "checksum: {line}\nrecorded: {recorded}\n\n{source}"
        );
    }
}

/// What a twin takes and gives.
type State = (i64, f32, f64, [i64; 3]);

/// A twin's kernel as a function of one element.
macro_rules! run_twin {
    ($kernel:ident) => {
        |(n, s, d, t): State| {
            let mut out = ([0_i64], [0_f32], [0_f64], [0_i64; 3]);
            let outputs = (&mut out.0, &mut out.1, &mut out.2, &mut out.3);
            $kernel(&[n], &[s], &[d], &t, outputs).unwrap();
            (out.0[0], out.1[0], out.2[0], out.3)
        }
    };
}

fn compare(kernel: fn(State) -> State, plain: fn(i64, f32, f64, [i64; 3]) -> State, source: &str) {
    let mut random = Random(0);
    for _ in 0..300 {
        let bound = random.pick(&[4, 20, 2000]);
        let [n, s, d, t @ ..] = [(); 6].map(|()| random.below(bound) as i64 - bound as i64 / 3);
        let state = (n, s as f32 * 0.37, d as f64 * 0.37, t);
        let expected = plain(state.0, state.1, state.2, state.3);
        // As text, the NaNs are equal and the zeros are not.
        let [actual, expected] = [kernel(state), expected].map(|state| format!("{state:?}"));
        assert_eq!(actual, expected, "for {state:?} in\n{source}");
    }
}

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
