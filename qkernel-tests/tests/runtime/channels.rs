//! Inputs that are each one channel of an interleaved tensor, which lies against a guard page.

use qkernel_runtime::__private::{Strategy, forcing};
use qkernel_runtime::DType::{U8, U16, U32};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::grid::indices;
use crate::memory::{Layout, Placement, Strided};
use crate::random_calls::for_each_seed;

const WEIGHTS: [u32; 4] = [1, 3, 7, 13];

#[qkernel(input = [u8, u16, u32], clamp = wrap)]
fn weigh(a: Input, b: Input, c: Input, d: Input) -> u32 {
    a + 3 * b + 7 * c + 13 * d
}

/// Rows of pixels, with or without gaps between the rows.
fn image(random: &mut Random, channels: usize) -> Strided {
    let dtype = random.pick(&[U8, U8, U16, U32]);
    let longest = random.pick(&[3, 70, 6000]);
    let shape = [1 + random.below(4), 1 + random.below(longest), channels];
    let pitch = shape[1] * channels + random.pick(&[0, 5]);
    let mut layout = Layout::spaced(&shape, &[pitch, channels, 1]);
    for axis in 0..2 {
        if random.one_in(6) {
            layout.flip(axis);
        }
    }
    let placement = random.pick(&[Placement::AfterGuard, Placement::BeforeGuard]);
    Strided::new(dtype, layout, placement, || random.bits() & 0xffff)
}

fn channel(image: &Strided, channel: usize) -> View<'_> {
    let layout = &image.layout;
    let (shape, strides) = (&layout.shape[..2], &layout.strides[..2]);
    let offset = layout.offset + channel;
    View::from_bytes_strided_dyn(image.dtype, &image.memory, shape, strides, offset).unwrap()
}

#[test]
fn all_channels_or_some_in_any_order() {
    for_each_seed(250, |random| {
        let count = random.pick(&[2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 7, 8]);
        let image = image(random, count);
        let mut chosen = [0, 1, 2, 3].map(|input| input % count);
        chosen.swap(random.below(4), random.below(4));
        chosen.rotate_left(random.below(4));
        if random.one_in(4) {
            chosen[random.below(4)] = random.below(count);
        }
        let shape = &image.layout.shape[..2];
        let expected = |index: Vec<usize>| {
            let value = |input: usize| image.code(&[index[0], index[1], chosen[input]]) as u32;
            (0..4).map(|input| WEIGHTS[input] * value(input)).sum()
        };
        let expected: Vec<u32> = indices(shape).map(expected).collect();

        let [a, b, c, d] = chosen.map(|index| channel(&image, index));
        for isa in Isa::available().unwrap() {
            let options = Options::new().isa(isa);
            for options in [options, forcing(options, Strategy::Buffered)] {
                let mut actual = vec![0_u32; expected.len()];
                let out = ViewMut::new(&mut actual, shape).unwrap();
                weigh_with(&options, a, b, c, d, out).unwrap();
                assert!(actual == expected, "{chosen:?} of {image:?}, {options:?}");
            }
        }
    });
}
