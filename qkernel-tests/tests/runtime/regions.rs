//! Rows with gaps between them, which must stay as they are: short ones, whose steps take one
//! register, and long ones that start anywhere within a cache line.

use qkernel_runtime::__private::{Strategy, forcing};
use qkernel_runtime::DType::{F32, I8, U8, U16, U32, U64};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::examples::dequantize_with;
use crate::grid::indices;
use crate::memory::{Layout, Placement, Strided};
use crate::random_calls::for_each_seed;

/// Applying it twice to an element would show.
#[qkernel(input = [u8, u16, u32, u64], clamp = wrap)]
fn difference(a: Input, b: Input) -> Input {
    a - b
}

#[qkernel]
fn low_byte(a: u32) -> u8 {
    a & 0xff
}

#[qkernel]
fn in_steps(x: f32) -> Quantized<u8> {
    x
}

fn ways() -> Vec<Options<'static>> {
    let both = |isa| {
        let options = Options::new().isa(isa);
        [options, forcing(options, Strategy::Slim)]
    };
    let isas = Isa::available().unwrap();
    isas.into_iter().flat_map(both).collect()
}

fn shape(random: &mut Random) -> [usize; 3] {
    let longest = random.pick(&[9, 20, 70, 300]);
    let most_rows = random.pick(&[3, 90]);
    [3, most_rows, longest].map(|most| 1 + random.below(most))
}

/// Its first or last element lies against a guard page.
fn region(random: &mut Random, dtype: DType, shape: &[usize; 3]) -> Strided {
    let pitch = shape[2] + random.pick(&[0, 1, 8]);
    let plane = pitch * shape[1] + random.pick(&[0, 5]);
    let layout = Layout::spaced(shape, &[plane, pitch, 1]);
    let placement = random.pick(&[Placement::AfterGuard, Placement::BeforeGuard]);
    Strided::new(dtype, layout, placement, || match dtype {
        F32 => (random.below(4001) as f32 / 16.0).to_bits().into(),
        _ => random.bits(),
    })
}

/// The memory of `before`, with the code of each element replaced.
fn with_codes(before: &Strided, code: impl Fn(&[usize]) -> u64) -> Vec<u8> {
    let bytes = before.dtype.bits() / 8;
    let mut memory = before.copy_of_memory().to_vec();
    for index in indices(&before.layout.shape) {
        let steps = index.iter().zip(&before.layout.strides);
        let place: usize = steps.map(|(&at, &stride)| at * stride as usize).sum();
        memory[place * bytes..][..bytes].copy_from_slice(&code(&index).to_le_bytes()[..bytes]);
    }
    memory
}

#[test]
fn an_operator_in_place_or_not() {
    for_each_seed(200, |random| {
        let dtype = random.pick(&[U8, U16, U32, U64]);
        let shape = &shape(random);
        let is_in_place = random.one_in(2);
        let [before, a, b] = [(); 3].map(|()| region(random, dtype, shape));
        let first = if is_in_place { &before } else { &a };
        let expected = with_codes(&before, |index| {
            first.code(index).wrapping_sub(b.code(index))
        });
        for options in &ways() {
            let mut actual = before.copy_of_memory();
            let out = before.view_over(&mut actual);
            match is_in_place {
                true => difference_with(options, InPlace, b.view(), out).unwrap(),
                false => difference_with(options, a.view(), b.view(), out).unwrap(),
            }
            assert!(*actual == *expected, "{first:?} - {b:?}, {options:?}");
        }
    });
}

#[test]
fn results_that_are_narrower() {
    for_each_seed(60, |random| {
        let shape = &shape(random);
        let [a, before] = [U32, U8].map(|dtype| region(random, dtype, shape));
        let expected = with_codes(&before, |index| a.code(index) & 0xff);
        for options in &ways() {
            let mut actual = before.copy_of_memory();
            low_byte_with(options, a.view(), before.view_over(&mut actual)).unwrap();
            assert!(*actual == *expected, "{a:?}, {options:?}");
        }
    });
}

#[test]
fn results_that_are_wider_with_a_scale_for_each_block() {
    for_each_seed(120, |random| {
        let shape = &shape(random);
        let axis = random.below(3);
        let size = random.pick(&[1, 8, 10, 24, 32]);
        let mut param_shape = *shape;
        param_shape[axis] = shape[axis].div_ceil(size);
        let [codes, before] = [I8, F32].map(|dtype| region(random, dtype, shape));
        let scales = region(random, F32, &param_shape);
        let expected = with_codes(&before, |index| {
            let mut block = index.to_vec();
            block[axis] /= size;
            let real = (f32::from(codes.code(index) as i8) - 3.0) * scales.real(&block);
            real.to_bits().into()
        });
        for options in &ways() {
            let x = Quantized::new(codes.view(), scales.view(), 3_i8);
            let mut actual = before.copy_of_memory();
            let out = before.view_over(&mut actual);
            dequantize_with(options, x.per_block(axis as isize, size), out).unwrap();
            assert!(*actual == *expected, "{codes:?}, {scales:?}, {options:?}");
        }
    });
}

/// Each row has one value at a tie, which an estimate may round wrongly, and each has it elsewhere.
#[test]
fn an_estimate_redoes_its_doubts_wherever_a_row_starts() {
    let scale = 0.3_f32;
    for (columns, pitch) in [(256, 293), (256, 320), (300, 337), (1000, 1001)] {
        let shape = [columns, pitch];
        let ranges = [0..columns, pitch - columns..pitch];
        let value = |at: usize| {
            let (row, column) = (at / pitch, at % pitch);
            let is_tie = column == ranges[1].start + row;
            let steps = if is_tie { row % 250 } else { at % 250 };
            (steps as f32 + if is_tie { 0.5 } else { 0.25 }) * scale
        };
        let all: Vec<f32> = (0..columns * pitch).map(value).collect();
        let code = |at: usize| match ranges[1].contains(&(at % pitch)) {
            true => (all[at] / scale).round_ties_even() as u8,
            false => 0,
        };
        let expected: Vec<u8> = (0..all.len()).map(code).collect();
        for isa in Isa::available().unwrap() {
            let mut codes = vec![0; all.len()];
            // Few enough rows at a time to stay in the caches, and few of their steps in doubt.
            for first in (0..columns).step_by(24) {
                let band = [first..columns.min(first + 24), ranges[1].clone()];
                let x = View::new(&all, &shape).unwrap().region(&band).unwrap();
                let out = ViewMut::new(&mut codes, &shape).unwrap();
                let out = Quantized::new(out.region(&band).unwrap(), scale, 0_u8);
                in_steps_with(&Options::new().isa(isa), x, out).unwrap();
            }
            assert!(codes == expected, "{columns} of {pitch}, {isa:?}");
        }
    }
}
