//! Light maps whose steps span several rows, with inputs and params that repeat or run backwards.
//! Those lie against guard pages, which stop a load of anything but their own values.

use qkernel_runtime::__private::{Strategy, forcing};
use qkernel_runtime::DType::{F32, I8, U8, U16, U32, U64};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::examples::dequantize_with;
use crate::grid::{broadcasting_to, indices};
use crate::memory::{Layout, Placement, Strided};
use crate::random_calls::for_each_seed;

#[qkernel(input = [u8, u16, u32, u64], clamp = wrap)]
fn difference(a: Input, b: Input) -> Input {
    a - b
}

#[qkernel]
fn centred(x: f32, offset: Param<f32>, factor: Param<f32>) -> f32 {
    (x - offset) * factor
}

fn ways() -> Vec<Options<'static>> {
    let each = |isa| {
        let options = Options::new().isa(isa);
        let [permuted, slim] =
            [Strategy::Permuted, Strategy::Slim].map(|way| forcing(options, way));
        [options, permuted, slim]
    };
    let isas = Isa::available().unwrap();
    isas.into_iter().flat_map(each).collect()
}

/// Up to three inner axes, mostly of powers of two, and an outer one of any length.
fn shape(random: &mut Random) -> Vec<usize> {
    let mut shape = vec![0];
    for _ in 0..random.below(4) {
        shape.push(random.pick(&[2, 2, 3, 3, 4, 4, 7, 8, 12, 16, 17, 32, 49, 64]));
    }
    let inner: usize = shape[1..].iter().product();
    shape[0] = 1 + random.below(1 + 12_000 / inner);
    shape
}

fn guarded(random: &mut Random, dtype: DType, layout: Layout) -> Strided {
    let placement = random.pick(&[Placement::AfterGuard, Placement::BeforeGuard]);
    Strided::new(dtype, layout, placement, || match dtype {
        F32 => (random.below(4001) as f32 / 16.0).to_bits().into(),
        _ => random.bits(),
    })
}

fn input(random: &mut Random, dtype: DType, shape: &[usize]) -> Strided {
    let mut layout = Layout::contiguous(&broadcasting_to(random, shape));
    for axis in 0..shape.len() {
        if random.one_in(4) {
            layout.flip(axis);
        }
    }
    guarded(random, dtype, layout)
}

fn contiguous(random: &mut Random, dtype: DType, shape: &[usize]) -> Strided {
    guarded(random, dtype, Layout::contiguous(shape))
}

/// The bytes of each wrapping difference, in row-major order.
fn differences(a: &Strided, b: &Strided, shape: &[usize]) -> Vec<u8> {
    let at = |index: Vec<usize>| {
        let code = a.code(&index).wrapping_sub(b.code(&index));
        code.to_le_bytes().into_iter().take(a.dtype.bits() / 8)
    };
    indices(shape).flat_map(at).collect()
}

#[test]
fn either_input_may_repeat_or_run_backwards_along_any_axis() {
    for_each_seed(300, |random| {
        let dtype = random.pick(&[U8, U16, U32, U64]);
        let shape = &shape(random);
        let is_in_place = random.one_in(3);
        let before = contiguous(random, dtype, shape);
        let [a, b] = [(); 2].map(|()| input(random, dtype, shape));
        let first = if is_in_place { &before } else { &a };
        let expected = differences(first, &b, shape);
        let b_view = b.view().broadcast(shape).unwrap();
        for options in &ways() {
            let mut actual = before.copy_of_memory();
            let out = before.view_over(&mut actual);
            match is_in_place {
                true => difference_with(options, InPlace, b_view, out).unwrap(),
                false => difference_with(options, a.view(), b_view, out).unwrap(),
            }
            assert!(*actual == *expected, "{first:?} - {b:?}, {options:?}");
        }
    });
}

#[test]
fn short_blocks_along_any_axis_keep_their_own_scales_and_zero_points() {
    for_each_seed(200, |random| {
        let dtype = random.pick(&[U8, I8]);
        let shape = &shape(random);
        let axis = random.below(shape.len());
        let size = random.pick(&[1, 2, 3, 4, 6, 8, 64]);
        let mut param_shape = shape.clone();
        param_shape[axis] = shape[axis].div_ceil(size);
        let zero_shape = if random.one_in(2) {
            &[][..]
        } else {
            &param_shape
        };
        let codes = contiguous(random, dtype, shape);
        let scales = contiguous(random, F32, &param_shape);
        let zero_points = contiguous(random, dtype, zero_shape);
        let number = |code: u64| match dtype {
            I8 => f32::from(code as i8),
            _ => f32::from(code as u8),
        };
        let expected = |mut index: Vec<usize>| {
            let code = number(codes.code(&index));
            index[axis] /= size;
            ((code - number(zero_points.code(&index))) * scales.real(&index)).to_le_bytes()
        };
        let expected: Vec<u8> = indices(shape).flat_map(expected).collect();
        let before = contiguous(random, F32, shape);
        for options in &ways() {
            let x = Quantized::new(codes.view(), scales.view(), zero_points.view());
            let mut actual = before.copy_of_memory();
            let out = before.view_over(&mut actual);
            dequantize_with(options, x.per_block(axis as isize, size), out).unwrap();
            assert!(*actual == *expected, "{codes:?}, {scales:?}, {options:?}");
        }
    });
}

/// Such a row may be a whole register of a narrower loop than the CPU's widest.
#[test]
fn rows_with_gaps_between_them() {
    for (rows, columns) in [(4, 8), (37, 8), (1001, 8), (1001, 4), (1001, 16)] {
        let pitch = columns + 3;
        let wide: Vec<u32> = (0..rows * pitch).map(|at| 7 * at as u32).collect();
        let per_row: Vec<u32> = (0..rows as u32).collect();
        let of_place =
            |at: usize| wide[at / columns * pitch + at % columns] - per_row[at / columns];
        let expected: Vec<u32> = (0..rows * columns).map(of_place).collect();

        let a = View::new(&wide, &[rows, pitch]).unwrap();
        let a = a.region(&[0..rows, 0..columns]).unwrap();
        let b = View::new(&per_row, &[rows, 1]).unwrap();
        for options in ways() {
            let mut results = vec![0_u32; rows * columns];
            let output = ViewMut::new(&mut results, &[rows, columns]).unwrap();
            difference_with(&options, a, b, output).unwrap();
            assert!(results == expected, "{rows} by {columns}, {options:?}");
        }
    }
}

/// The loop loads whole words, and these inputs are less.
#[test]
fn a_pattern_of_one_or_two_bytes() {
    for_each_seed(60, |random| {
        let dtype = random.pick(&[U8, U8, U16]);
        let shape = &[100 + random.below(3000), 2, random.pick(&[1, 2, 32])];
        let mut layout = Layout::contiguous(&[1, random.pick(&[1, 2]), 1]);
        if random.one_in(2) {
            layout.flip(1);
        }
        let pattern = guarded(random, dtype, layout);
        let other = input(random, dtype, shape);
        let [a, b] = random.pick(&[[&pattern, &other], [&other, &pattern]]);
        let expected = differences(a, b, shape);
        let before = contiguous(random, dtype, shape);
        let b_view = b.view().broadcast(shape).unwrap();
        for options in &ways() {
            let mut actual = before.copy_of_memory();
            difference_with(options, a.view(), b_view, before.view_over(&mut actual)).unwrap();
            assert!(*actual == *expected, "{a:?} - {b:?}, {options:?}");
        }
    });
}

/// Their phases are run in several batches.
#[test]
fn many_rows_whose_length_is_no_power_of_two() {
    for (layers, rows, columns) in [(1, 40_003, 3), (2, 17_011, 6), (41, 333, 7)] {
        let pitch = (rows + 1) * columns;
        let wide: Vec<u32> = (0..layers * pitch).map(|at| 7 * at as u32).collect();
        let per_row: Vec<u32> = (0..(layers * rows) as u32).collect();
        let of_place = |at: usize| {
            let layer = at / (rows * columns);
            wide[at + layer * columns] - per_row[at / columns]
        };
        let expected: Vec<u32> = (0..layers * rows * columns).map(of_place).collect();

        let a = View::new(&wide, &[layers, rows + 1, columns]).unwrap();
        let a = a.region(&[0..layers, 0..rows, 0..columns]).unwrap();
        let b = View::new(&per_row, &[layers, rows, 1]).unwrap();
        for options in ways() {
            let mut results = vec![0_u32; expected.len()];
            let output = ViewMut::new(&mut results, &[layers, rows, columns]).unwrap();
            difference_with(&options, a, b, output).unwrap();
            assert!(results == expected, "{rows} by {columns}, {options:?}");
        }
    }
}

/// Rows that start anywhere within a register, and are long enough for their later steps to be aligned.
#[test]
fn ragged_rows_of_several_steps() {
    for_each_seed(60, |random| {
        let dtype = random.pick(&[U8, U16, U32, U64]);
        let shape = &[2, 11 + random.below(30), 24 + random.below(300)];
        let before = contiguous(random, dtype, shape);
        let a = contiguous(random, dtype, shape);
        let b_shape = random.pick(&[[1, 1, shape[2]], [2, shape[1], 1], [2, 1, shape[2]]]);
        let b = contiguous(random, dtype, &b_shape);
        let expected = differences(&a, &b, shape);
        for options in &ways() {
            let mut actual = before.copy_of_memory();
            let out = before.view_over(&mut actual);
            difference_with(options, a.view(), b.view(), out).unwrap();
            assert!(*actual == *expected, "{a:?} - {b:?}, {options:?}");
        }
    });
}

/// The last block has fewer rows than the others.
#[test]
fn ragged_rows_with_a_scale_for_each_column_of_a_block() {
    for_each_seed(80, |random| {
        let shape = &[200 + random.below(400), 8 + random.below(40)];
        let size = random.pick(&[2, 7, 32]);
        let x = contiguous(random, F32, shape);
        let factors = contiguous(random, F32, &[shape[0].div_ceil(size), shape[1]]);
        let offsets = contiguous(random, F32, &[]);
        let expected = |index: Vec<usize>| {
            let factor = factors.real(&[index[0] / size, index[1]]);
            ((x.real(&index) - offsets.real(&[])) * factor).to_le_bytes()
        };
        let expected: Vec<u8> = indices(shape).flat_map(expected).collect();
        let is_in_place = random.one_in(2);
        for options in &ways() {
            let factor = Param::per_block(factors.view(), 0, size);
            let offset = offsets.real(&[]);
            let mut actual = x.copy_of_memory();
            let out = x.view_over(&mut actual);
            match is_in_place {
                true => centred_with(options, InPlace, offset, factor, out).unwrap(),
                false => centred_with(options, x.view(), offset, factor, out).unwrap(),
            }
            assert!(*actual == *expected, "{x:?}, {size}, {options:?}");
        }
    });
}
