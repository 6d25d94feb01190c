//! Bodies so long that the compiler rolls them up, against the same loops in plain Rust.

use qkernel_runtime::prelude::*;

#[qkernel(simd = 128)]
fn hash(x: u8) -> u16 {
    let mut state = 1;
    for round in 0..200 {
        state = (state * x + round) % 65521;
    }
    state
}

/// Its rounds follow no short pattern, and it reads more entries than registers hold.
#[qkernel(simd = 128)]
fn irregular(x: f32, table: Param<[f32; 40]>) -> f32 {
    let mut y = x;
    for round in 0..600 {
        let choice = round * round % 101 % 3;
        y = if choice == 0 {
            (y * table[round % 40]).round_ties_even()
        } else if choice == 1 {
            y.min(x) + round
        } else {
            y.abs().sqrt() - x
        };
    }
    y
}

#[test]
fn a_long_loop_keeps_its_meaning() {
    let bytes: Vec<u8> = (0..=255).collect();
    let mut hashes = vec![0_u16; bytes.len()];
    hash(&bytes, &mut hashes).unwrap();
    for (&x, &actual) in bytes.iter().zip(&hashes) {
        let expected = (0..200).fold(1, |state, round| (state * u32::from(x) + round) % 65521);
        assert_eq!(u32::from(actual), expected, "for {x}");
    }
    hash_kernel().verify().unwrap();
}

#[test]
fn a_long_body_without_a_pattern_keeps_its_meaning() {
    let table: [f32; 40] = core::array::from_fn(|index| 0.75 + index as f32 / 64.0);
    let inputs: Vec<f32> = (0..50).map(|index| index as f32 * 41.3 - 900.0).collect();
    let mut outputs = vec![0.0_f32; inputs.len()];
    irregular(&inputs, &table, &mut outputs).unwrap();
    for (&x, &actual) in inputs.iter().zip(&outputs) {
        let expected = (0..600).fold(x, |y, round| match round * round % 101 % 3 {
            0 => (y * table[round % 40]).round_ties_even(),
            1 => y.min(x) + round as f32,
            _ => y.abs().sqrt() - x,
        });
        assert_eq!(actual, expected, "for {x}");
    }
    irregular_kernel().verify().unwrap();
}
