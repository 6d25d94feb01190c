//! Calls whose types settle their dtypes, and so what is linked, against plain Rust.

use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::grid::{broadcasting_to, indices, ways};
use crate::memory::Layout;

#[qkernel]
fn difference(a: f32, b: f32) -> f32 {
    a - b
}

#[qkernel(input = [i8, i32], scale = [f32, f16])]
fn real(x: Quantized<Input, Scale>) -> f32 {
    x
}

const LENS: [usize; 12] = [1, 2, 3, 7, 10, 16, 24, 32, 33, 64, 100, 130];

/// Distinct whole numbers in a random layout, or a contiguous one.
struct Numbers {
    layout: Layout,
    values: Vec<f32>,
}

impl Numbers {
    fn new(random: &mut Random, shape: &[usize], is_input: bool) -> Self {
        let layout = match random.one_in(2) {
            true => Layout::random(random, shape, is_input),
            false => Layout::contiguous(shape),
        };
        let mut numbers = Self {
            layout,
            values: Vec::new(),
        };
        let last = indices(shape).map(|index| numbers.position(&index)).max();
        let first = random.below(1000);
        let values = (first..=first + last.unwrap()).map(|value| value as f32);
        numbers.values = values.collect();
        numbers
    }

    /// An axis of length 1 repeats.
    fn position(&self, index: &[usize]) -> usize {
        let layout = &self.layout;
        let distance =
            |axis: usize| (index[axis] % layout.shape[axis]) as isize * layout.strides[axis];
        let distance = (0..index.len()).map(distance).sum();
        layout.offset.strict_add_signed(distance)
    }

    fn at(&self, index: &[usize]) -> f32 {
        self.values[self.position(index)]
    }

    fn view(&self) -> View<'_, f32> {
        let layout = &self.layout;
        View::strided(&self.values, &layout.shape, &layout.strides, layout.offset).unwrap()
    }
}

#[test]
fn words_are_moved_between_any_layouts() {
    let random = &mut Random(1);
    for _ in 0..300 {
        let shape = [1 + random.below(3), random.pick(&LENS), random.pick(&LENS)];
        let [a, b] = [(); 2].map(|()| {
            let own = broadcasting_to(random, &shape);
            Numbers::new(random, &own, true)
        });
        let before = Numbers::new(random, &shape, false);
        let mut expected = before.values.clone();
        for index in indices(&shape) {
            expected[before.position(&index)] = a.at(&index) - b.at(&index);
        }
        let layout = &before.layout;
        for options in ways(random) {
            let mut out = before.values.clone();
            let view = ViewMut::strided(&mut out, &shape, &layout.strides, layout.offset).unwrap();
            difference_with(&options, a.view(), b.view(), view).unwrap();
            assert!(out == expected, "{shape:?}, {options:?}");
        }
    }
}

#[test]
fn the_last_block_of_a_row_may_be_short() {
    let random = &mut Random(2);
    for _ in 0..300 {
        let shape @ [rows, len] = [1 + random.below(9), random.pick(&LENS)];
        let size = random.pick(&LENS);
        let blocks = [rows, len.div_ceil(size)];
        let narrow: Vec<i8> = (0..rows * len).map(|_| random.bits() as i8).collect();
        let wide: Vec<i32> = narrow.iter().map(|&code| code.into()).collect();
        let scales: Vec<f32> = (1..=rows * blocks[1]).map(|scale| scale as f32).collect();
        let half_scales: Vec<f16> = scales.iter().map(|&scale| f16::from_f32(scale)).collect();
        let value = |at: usize| wide[at] as f32 * scales[at / len * blocks[1] + at % len / size];
        let expected: Vec<f32> = (0..rows * len).map(value).collect();
        macro_rules! check {
            ($options:expr, $codes:expr, $scales:expr) => {
                let codes = View::new(&$codes, &shape).unwrap();
                let scales = View::new(&$scales, &blocks).unwrap();
                let x = Quantized::symmetric(codes, scales).per_block(1, size);
                let mut out = vec![0.5; rows * len];
                real_with($options, x, ViewMut::new(&mut out, &shape).unwrap()).unwrap();
                assert!(out == expected, "{shape:?} in {size}s, {:?}", $options);
            };
        }
        for options in ways(random) {
            check!(&options, narrow, scales);
            check!(&options, wide, scales);
            check!(&options, wide, half_scales);
        }
    }
}

#[qkernel]
fn tint(pixel: [u8; 3], offset: u8) -> [u8; 3] {
    [pixel[2] + offset, pixel[0], pixel[1] - offset]
}

#[test]
fn slices_and_scalars_need_no_plan() {
    let mut random = Random(3);
    for len in LENS.into_iter().chain([1000, 5003, 300_007]) {
        let mut pixel = || [(); 3].map(|()| random.below(256) as u8);
        let pixels: Vec<[u8; 3]> = (0..len).map(|_| pixel()).collect();
        let tinted = |&[r, g, b]: &[u8; 3]| [b.saturating_add(9), r, g.saturating_sub(9)];
        let tinted: Vec<[u8; 3]> = pixels.iter().map(tinted).collect();
        let codes: Vec<i8> = pixels.iter().map(|pixel| pixel[0] as i8).collect();
        let reals = codes.iter().map(|&code| (f32::from(code) - 3.0) * 0.5);
        let reals: Vec<f32> = reals.collect();
        for options in ways(&mut random) {
            let mut image = pixels.clone();
            tint_with(&options, InPlace, 9_u8, &mut image).unwrap();
            assert_eq!(image, tinted, "{options:?}");
            let mut out = vec![0.0; len];
            let x = Quantized::new(&codes, f16::from_f32(0.5), 3_i8);
            real_with(&options, x, &mut out).unwrap();
            assert_eq!(out, reals, "{options:?}");
        }
    }
}

#[test]
fn a_slice_may_be_large_or_one_value_or_changed_in_place() {
    let mut random = Random(4);
    for len in LENS.into_iter().chain([4099, 2_200_003]) {
        let a: Vec<f32> = (0..=len).map(|_| random.below(1000) as f32).collect();
        // Its second element is not aligned as the first is.
        let b = &a[1..];
        let a = &a[..len];
        let differences: Vec<f32> = a.iter().zip(b).map(|(a, b)| a - b).collect();
        let from_one: Vec<f32> = b.iter().map(|b| a[0] - b).collect();
        for options in &ways(&mut random) {
            let mut whole = vec![f32::NAN; len + 2];
            let out = &mut whole[1..=len];
            difference_with(options, a, b, &mut *out).unwrap();
            assert!(*out == *differences, "{len}, {options:?}");
            difference_with(options, &a[..1], b, &mut *out).unwrap();
            assert!(*out == *from_one, "{len}, {options:?}");
            out.copy_from_slice(a);
            difference_with(options, InPlace, b, &mut *out).unwrap();
            assert!(*out == *differences, "{len}, {options:?}");
            assert!(whole[0].is_nan() && whole[len + 1].is_nan());
        }
    }
}

#[test]
fn arrays_that_a_kernel_does_not_declare_are_a_second_axis() {
    let pixels: Vec<[f32; 3]> = (0..500).map(|at| [at as f32; 3]).collect();
    let expected: Vec<_> = pixels
        .iter()
        .map(|[v, ..]| [v - 1.0, v - 2.0, v - 4.0])
        .collect();
    let mut out = vec![[0.0; 3]; pixels.len()];
    difference(&pixels, &[1.0_f32, 2.0, 4.0], &mut out).unwrap();
    assert_eq!(out, expected);
}

#[test]
fn a_packed_scalar_is_unpacked() {
    #[qkernel]
    fn shifted(x: i8, shift: i4) -> i8 {
        x + shift
    }
    let mut out = [0_i8; 100];
    shifted(&[10_i8; 100], i4::new(-3).unwrap(), &mut out).unwrap();
    assert_eq!(out, [7; 100]);
}
