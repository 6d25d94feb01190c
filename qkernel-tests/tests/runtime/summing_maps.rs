//! Float sums of computed terms, which a map adds up as it stores them.

use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::sum::ordered_sum;

/// Around the least length that a map sums, the longest step, and one and two runs.
const SHAPES: [[usize; 2]; 10] = [
    [37, 127],
    [37, 128],
    [19, 129],
    [17, 191],
    [3, 1000],
    [2, 4096],
    [2, 4097],
    [1, 4200],
    [2, 8192],
    [1, 70_001],
];

#[qkernel]
fn magnitudes(x: f32) -> Reduced<f32> {
    x.abs().reduce_sum()
}

#[qkernel]
fn weighted_bytes(code: u8, x: f32) -> Reduced<f32> {
    (x / ((code ^ 0x55) as f32 + 0.5)).reduce_sum()
}

#[qkernel]
fn shares(x: f32) -> f32 {
    let root = (x.reduce_max() - x).sqrt();
    root / root.reduce_sum()
}

#[qkernel]
fn three_totals(x: f32) -> (Reduced<f32>, Reduced<f32>, Reduced<f32>) {
    let third = x / 3.0;
    let seventh = x / 7.0;
    (third.reduce_max(), seventh.reduce_sum(), third.reduce_sum())
}

/// Of so many magnitudes that any other order gives another sum.
fn values(count: usize) -> Vec<f32> {
    let mut random = Random(count as u64);
    let value = |_| {
        let bits = random.bits();
        f32::from(bits as i16) / (1 << (bits >> 16 & 15)) as f32
    };
    (0..count).map(value).collect()
}

fn sums_of_rows(terms: impl Iterator<Item = f32>, len: usize) -> Vec<f32> {
    let terms: Vec<f32> = terms.collect();
    terms.chunks(len).map(ordered_sum).collect()
}

fn for_each_call(check: impl Fn(&Options, [usize; 2], &[f32])) {
    for shape in SHAPES {
        let x = values(shape[0] * shape[1]);
        for isa in Isa::available().unwrap() {
            check(&Options::new().isa(isa), shape, &x);
        }
    }
}

#[test]
fn a_light_term() {
    for_each_call(|options, shape, x| {
        let mut sums = vec![0.0_f32; shape[0]];
        magnitudes_with(options, View::new(x, &shape).unwrap(), &mut sums).unwrap();
        let expected = sums_of_rows(x.iter().map(|x| x.abs()), shape[1]);
        assert_eq!(sums, expected, "{shape:?}, {options:?}");
    });
}

#[test]
fn a_step_of_several_registers() {
    for_each_call(|options, shape, x| {
        let codes: Vec<u8> = (0..x.len()).map(|at| (at % 251) as u8).collect();
        let codes_view = View::new(&codes, &shape).unwrap();
        let mut sums = vec![0.0_f32; shape[0]];
        weighted_bytes_with(
            options,
            codes_view,
            View::new(x, &shape).unwrap(),
            &mut sums,
        )
        .unwrap();
        let term = |(code, x): (&u8, &f32)| x / (f32::from(code ^ 0x55) + 0.5);
        let expected = sums_of_rows(codes.iter().zip(x).map(term), shape[1]);
        assert_eq!(sums, expected, "{shape:?}, {options:?}");
    });
}

#[test]
fn a_term_that_a_later_pass_reads() {
    for_each_call(|options, shape, x| {
        let mut expected = Vec::new();
        for row in x.chunks(shape[1]) {
            let peak = row.iter().copied().fold(f32::MIN, f32::max);
            let roots: Vec<f32> = row.iter().map(|x| (peak - x).sqrt()).collect();
            let sum = ordered_sum(&roots);
            expected.extend(roots.iter().map(|root| root / sum));
        }
        let mut results = vec![0.0_f32; x.len()];
        let output = ViewMut::new(&mut results, &shape).unwrap();
        shares_with(options, View::new(x, &shape).unwrap(), output).unwrap();
        assert!(results == expected, "{shape:?}, {options:?}");

        results.copy_from_slice(x);
        shares_with(
            options,
            InPlace,
            ViewMut::new(&mut results, &shape).unwrap(),
        )
        .unwrap();
        assert!(results == expected, "in place, {shape:?}, {options:?}");
    });
}

#[test]
fn other_folds_of_the_same_pass() {
    for_each_call(|options, shape, x| {
        let [mut peaks, mut sevenths, mut thirds] = [(); 3].map(|()| vec![0.0_f32; shape[0]]);
        let results = (&mut peaks, &mut sevenths, &mut thirds);
        three_totals_with(options, View::new(x, &shape).unwrap(), results).unwrap();
        let peak = |row: &[f32]| row.iter().copied().fold(f32::MIN, f32::max) / 3.0;
        let sums = |divisor: f32| sums_of_rows(x.iter().map(|x| x / divisor), shape[1]);
        assert_eq!(peaks, x.chunks(shape[1]).map(peak).collect::<Vec<_>>());
        assert_eq!(
            (sevenths, thirds),
            (sums(7.0), sums(3.0)),
            "{shape:?}, {options:?}"
        );
    });
}
