//! The search for an extreme.

use std::vec::Vec;

use super::samples::Type::{F32, F64, Signed, Unsigned};
use super::samples::{Memory, Samples, Spacing, Type, Value, instruction_sets, updated, widths};
use crate::fold::finder::{Finder, NOT_FOUND};

const CASES: &[(Type, Finder)] = &[
    (Unsigned(1), Finder::new::<u8>()),
    (Signed(2), Finder::new::<i16>()),
    (Signed(16), Finder::new::<i128>()),
    (F32, Finder::new::<f32>()),
    (F64, Finder::new::<f64>()),
];

const FIRST: u64 = 1 << 35;

/// Looks for a term of each line, or for a value that it may lack. Some are found already.
fn check(kind: Type, finder: Finder, samples: &mut Samples, shape: [usize; 2], is_across: bool) {
    let [count, length] = shape;
    let lines: Vec<_> = (0..count).map(|_| samples.line(length, true)).collect();
    let mut extremes = Vec::new();
    let mut before = Vec::new();
    let mut expected = Vec::new();
    for line in &lines {
        let extreme = match samples.below(6) {
            0 => kind.with_bits(0),
            1 => samples.line(1, true)[0],
            _ => line[samples.below(length)],
        };
        let index = line.iter().position(|&v| v == extreme || extreme.is_nan());
        let earlier = if samples.below(6) == 0 { 7 } else { NOT_FOUND };
        let position = match index {
            Some(index) if earlier == NOT_FOUND => FIRST + index as u64,
            _ => earlier,
        };
        extremes.push(extreme);
        before.push(Value::Int(earlier.into()));
        expected.push(Value::Int(position.into()));
    }
    let extremes = kind.encode(&extremes);
    let how = [Spacing::Adjacent, Spacing::Apart, Spacing::Backward][samples.below(3)];
    let memory = Memory::new(kind, &lines, is_across, how);
    let tile = memory.tile(&memory);
    let search = if is_across {
        Finder::across
    } else {
        Finder::down
    };
    for isa in instruction_sets() {
        // SAFETY: the tile describes live memory, and each line has an extreme and a position.
        let positions = updated(Unsigned(8), &before, &|positions| unsafe {
            search(&finder, isa, &tile, extremes.as_ptr(), FIRST, positions);
        });
        assert_eq!(positions, expected, "{isa} {kind:?} {shape:?} {how:?}");
    }
}

#[test]
fn the_first_match_in_each_row() {
    for &(kind, finder) in CASES {
        let mut samples = Samples::new(kind);
        for columns in widths() {
            check(kind, finder, &mut samples, [40, columns], true);
        }
    }
}

#[test]
fn the_first_match_in_each_column() {
    for &(kind, finder) in CASES {
        let mut samples = Samples::new(kind);
        for columns in widths() {
            let rows = 1 + samples.below(80);
            check(kind, finder, &mut samples, [columns, rows], false);
        }
        check(kind, finder, &mut samples, [20, 600], false);
    }
}
