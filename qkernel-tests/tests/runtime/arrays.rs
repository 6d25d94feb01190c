//! Arrays, several results and tables in random layouts, against plain Rust.

use qkernel_runtime::DType::{F32, I16, U4, U8};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::allocations::allocations;
use crate::grid::{Target, broadcasting_to, indices, ways, with_last};
use crate::memory::Strided;
use crate::random_calls::{for_each_seed, shape};

/// In place, a pixel that is computed twice comes out wrong.
#[qkernel(clamp = wrap)]
fn mix(p: [u8; 3], gain: u8, table: Param<[u8; 256]>) -> ([u8; 3], f32) {
    ([p[2] + gain, table[p[0]], 3 * p[1] + 1], p[0] - p[1])
}

/// Most of its work is on `s`, which is often constant along a row.
#[qkernel(clamp = wrap)]
fn spread(x: [f32; 2], s: [i16; 5]) -> ([f32; 4], u4) {
    let gain = (s[0] * s[1] + s[2]) as f32 / (s[3].abs() + 1) as f32;
    ([x[0] * gain, x[1], x[0] - x[1], gain], s[4])
}

fn call_shape(random: &mut Random) -> Vec<usize> {
    let mut shape = shape(random, 6000);
    shape.truncate(7);
    // With no axis of its own, an array would count as a row of one.
    if shape.is_empty() { vec![1] } else { shape }
}

#[test]
fn pixels_with_a_table_and_two_results() {
    for_each_seed(400, |random| {
        let shape = call_shape(random);
        let own = with_last(&broadcasting_to(random, &shape), 3);
        let pixels = Strided::random(random, U8, &own, true);
        let own = broadcasting_to(random, &shape);
        let gain = Strided::random(random, U8, &own, true);
        let table: [u8; 256] = std::array::from_fn(|_| random.bits() as u8);
        let mut mixed = Target::new(random, U8, &with_last(&shape, 3));
        let mut difference = Target::new(random, F32, &shape);
        let in_place = random.one_in(3);
        for index in indices(&shape) {
            let source = if in_place { &mixed.before } else { &pixels };
            let [r, g, b] = [0, 1, 2].map(|channel| source.code(&with_last(&index, channel)));
            let codes = [b + gain.code(&index), table[r as usize].into(), 3 * g + 1];
            for (channel, code) in codes.into_iter().enumerate() {
                mixed.expect(&with_last(&index, channel), code);
            }
            difference.expect(&index, (r as f32 - g as f32).to_bits().into());
        }
        for options in ways(random) {
            let outputs = (mixed.fresh(), difference.fresh());
            let count = allocations(|| match in_place {
                true => mix_with(&options, InPlace, gain.view(), &table, outputs),
                false => mix_with(&options, pixels.view(), gain.view(), &table, outputs),
            });
            let is_right = count == 0 && mixed.is_right() && difference.is_right();
            let operands = [&pixels, &gain, &mixed.before, &difference.before];
            assert!(is_right, "{options:?}, in place: {in_place}, {operands:#?}");
        }
    });
}

#[test]
fn long_arrays_and_inputs_that_repeat() {
    for_each_seed(400, |random| {
        let shape = call_shape(random);
        let x = Strided::random(random, F32, &with_last(&shape, 2), true);
        let own = with_last(&broadcasting_to(random, &shape), 5);
        let s = Strided::random(random, I16, &own, true);
        let mut reals = Target::new(random, F32, &with_last(&shape, 4));
        let mut nibbles = Target::new(random, U4, &shape);
        for index in indices(&shape) {
            let [a, b] = [0, 1].map(|channel| x.real(&with_last(&index, channel)));
            let s: [i64; 5] =
                std::array::from_fn(|c| (s.code(&with_last(&index, c)) as i16).into());
            let gain = (s[0] * s[1] + s[2]) as f32 / (s[3].abs() + 1) as f32;
            for (channel, real) in [a * gain, b, a - b, gain].into_iter().enumerate() {
                reals.expect(&with_last(&index, channel), real.to_bits().into());
            }
            nibbles.expect(&index, s[4] as u64);
        }
        for options in ways(random) {
            let outputs = (reals.fresh(), nibbles.fresh());
            let count = allocations(|| spread_with(&options, x.view(), s.view(), outputs));
            let is_right = count == 0 && reals.is_right() && nibbles.is_right();
            let operands = [&x, &s, &reals.before, &nibbles.before];
            assert!(is_right, "{options:?}, {operands:#?}");
        }
    });
}

#[test]
fn slices_count_as_rows_of_arrays() {
    let table: [u8; 256] = std::array::from_fn(|code| 255 - code as u8);
    let expected = ([[4, 254, 7], [7, 251, 16]], [-1.0, -1.0]);
    let mut nested = ([[0_u8; 3]; 2], [0.0_f32; 2]);
    let pixels = [[1_u8, 2, 3], [4, 5, 6]];
    mix(&pixels[..], 1_u8, &table, (&mut nested.0, &mut nested.1)).unwrap();
    assert_eq!(nested, expected);

    let mut flat: Box<[u8]> = Box::new([0; 6]);
    mix(
        pixels.as_flattened(),
        1_u8,
        &table[..],
        (&mut flat, &mut nested.1),
    )
    .unwrap();
    assert_eq!(*flat, *expected.0.as_flattened());
}

#[test]
fn operands_that_do_not_hold_the_arrays_are_refused() {
    let table = [0_u8; 256];
    let mut mixed = [9_u8; 12];
    let mut reals = [9.0_f32; 4];
    let mut message = |pixels: View<u8>, table: &[u8], len: usize| {
        let outputs = (&mut mixed, &mut reals[..len]);
        mix(pixels, 1_u8, table, outputs).unwrap_err().to_string()
    };
    let view = |shape| View::new(&table[..12], shape).unwrap();
    let wrong_last_axis = message(view(&[3, 4]), &table, 4);
    assert!(wrong_last_axis.starts_with("`p` has shape [3, 4], but holds arrays of 3"));
    let short_table = message(view(&[4, 3]), &table[..255], 4);
    assert!(short_table.starts_with("`table` has shape [255], but is a table"));
    let other_shape = message(view(&[4, 3]), &table, 3);
    assert_eq!(other_shape, "`output.1` has shape [3], but needs [4]");

    let rgba = [[0_u8; 4]; 3];
    let error = mix(&rgba, 1_u8, &table, (&mut mixed, &mut reals)).unwrap_err();
    assert!(matches!(error, Error::ArrayShape { len: 3, .. }));
    let error = mix(&table[..12], InPlace, &table, (&mut mixed, &mut reals)).unwrap_err();
    assert!(matches!(
        error,
        Error::InPlaceMismatch {
            operand: "gain",
            ..
        }
    ));
    assert_eq!((mixed, reals), ([9; 12], [9.0; 4]));
}
