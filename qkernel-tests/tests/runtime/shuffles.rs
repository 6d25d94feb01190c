//! Kernels that only move channels, next to guard pages and at every length of tail.

use qkernel_runtime::DType::{U8, U16};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::grid::{Target, indices, ways, with_last};
use crate::memory::Strided;
use crate::random_calls::for_each_seed;

#[qkernel(input = [u8, u16])]
fn reverse(p: [Input; 3]) -> [Input; 3] {
    [p[2], p[1], p[0]]
}

#[qkernel]
fn rotate(p: [u8; 4]) -> [u8; 4] {
    [p[3], p[0], p[1], p[2]]
}

#[qkernel]
fn shorten(p: [u8; 4]) -> [u8; 3] {
    [p[1], p[0], p[3]]
}

#[qkernel]
fn lengthen(p: [u16; 3]) -> [u16; 4] {
    [p[0], 0x1234, p[1], p[2]]
}

#[qkernel]
fn repeat(p: [u8; 1]) -> [u8; 3] {
    [p[0], 255, p[0]]
}

type Call = fn(&Options, Option<View>, ViewMut) -> Result<(), Error>;

/// Checks a kernel on arrays of `width`. Each result is a channel of those, or else that constant.
fn check(dtype: DType, width: usize, sources: &[u64], call: Call) {
    for_each_seed(60, |random: &mut Random| {
        let len = random.pick(&[512, 640, 2048, 2112]) + random.below(2) * random.below(70);
        let shape = [random.pick(&[1, 3]), len];
        let x = Strided::random(random, dtype, &with_last(&shape, width), true);
        let mut out = Target::new(random, dtype, &with_last(&shape, sources.len()));
        let in_place = width == sources.len() && random.one_in(2);
        for index in indices(&shape) {
            for (channel, &source) in sources.iter().enumerate() {
                let input = if in_place { &out.before } else { &x };
                let code = match source as usize {
                    channel if channel < width => input.code(&with_last(&index, channel)),
                    _ => source,
                };
                out.expect(&with_last(&index, channel), code);
            }
        }
        for options in ways(random) {
            call(&options, (!in_place).then(|| x.view()), out.fresh()).unwrap();
            assert!(
                out.is_right(),
                "{options:?}, in place: {in_place}, {x:#?}, {:#?}",
                out.before
            );
        }
    });
}

macro_rules! call {
    ($with:ident) => {
        |options, x, out| match x {
            Some(x) => $with(options, x, out),
            None => $with(options, InPlace, out),
        }
    };
}

#[test]
fn channels_change_places() {
    check(U8, 3, &[2, 1, 0], call!(reverse_with));
    check(U16, 3, &[2, 1, 0], call!(reverse_with));
    check(U8, 4, &[3, 0, 1, 2], call!(rotate_with));
}

#[test]
fn channels_are_dropped_or_added() {
    check(U8, 4, &[1, 0, 3], call!(shorten_with));
    check(U16, 3, &[0, 0x1234, 1, 2], call!(lengthen_with));
    check(U8, 1, &[0, 255, 0], call!(repeat_with));
}
