//! Long rows that are streamed although they start anywhere within a cache line.

use qkernel_runtime::__private::{Strategy, forcing};
use qkernel_runtime::prelude::*;

const UNTOUCHED: u16 = 0xa5a5;

#[qkernel]
fn raised(a: u8, offset: Param<u16>) -> u16 {
    a + offset
}

#[test]
fn each_row_is_written_and_no_margin() {
    for [rows, columns, margin] in [[37, 385, 0], [23, 400, 3], [3, 9001, 40]] {
        let pitch = margin + columns;
        let codes: Vec<u8> = (0..rows * columns).map(|at| (at % 251) as u8).collect();
        let codes_view = View::new(&codes, &[rows, columns]).unwrap();
        for axis in [0, 1] {
            let count = [rows, columns][axis] as u16;
            let offsets: Vec<u16> = (0..count).map(|index| 3 * index).collect();
            let mut expected = vec![UNTOUCHED; rows * pitch];
            for (at, &code) in codes.iter().enumerate() {
                let (row, column) = (at / columns, at % columns);
                let offset = offsets[[row, column][axis]];
                expected[row * pitch + margin + column] = u16::from(code) + offset;
            }
            for isa in Isa::available().unwrap() {
                let options = forcing(Options::new().isa(isa), Strategy::Streaming);
                let mut results = vec![UNTOUCHED; rows * pitch];
                let whole = ViewMut::new(&mut results, &[rows, pitch]).unwrap();
                let region = whole.region(&[0..rows, margin..pitch]).unwrap();
                let offsets = Param::per_axis(&offsets, axis as isize);
                raised_with(&options, codes_view, offsets, region).unwrap();
                assert!(
                    results == expected,
                    "{rows} by {columns}, axis {axis}, {isa:?}"
                );
            }
        }
    }
}
