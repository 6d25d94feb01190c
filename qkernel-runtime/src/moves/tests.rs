//! Every move, on every back end that the CPU has, against plain loops.
//!
//! Whole buffers are compared, so a stray write shows. Each is allocated at its exact size, so that
//! a sanitizer sees an access past either end.

use std::vec::Vec;

use super::{Axis, Mover, fill, pack, unpack, widen, widen_one};
use crate::dtype::{DType, minifloat};
use crate::isa::Isa;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn bytes(&mut self, len: usize) -> Vec<u8> {
        (0..len).map(|_| self.below(256) as u8).collect()
    }

    /// Lengths on both sides of the kernels' thresholds, with at most `most` elements in all.
    fn shape(&mut self, most: usize) -> Vec<usize> {
        let mut room = most;
        let rank = self.pick(&[0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 6]);
        let mut next_len = || {
            let longest = self.pick(&[4, 4, 9, 20, 40, 140, 600]);
            let len = match self.below(6) {
                0 => self.pick(&[8, 16, 32, 64]),
                _ => 1 + self.below(longest),
            };
            let len = len.min(room);
            room /= len;
            len
        };
        (0..rank).map(|_| next_len()).collect()
    }

    /// Strides in any order, with some gaps and flips, and if `may_repeat` some that are 0.
    fn side(&mut self, shape: &[usize], may_repeat: bool) -> Side {
        let mut order: Vec<usize> = (0..shape.len()).collect();
        if may_repeat && self.below(2) == 0 {
            for last in 1..order.len() {
                order.swap(last, self.below(last + 1));
            }
        }
        let mut side = Side {
            strides: std::vec![0; shape.len()],
            origin: 0,
            len: 1,
        };
        for axis in order {
            if may_repeat && self.below(6) == 0 {
                continue;
            }
            let stride = side.len + self.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3]);
            let reach = stride * (shape[axis] - 1);
            side.len += reach;
            side.strides[axis] = stride as isize;
            if self.below(8) == 0 {
                side.strides[axis] *= -1;
                side.origin += reach;
            }
        }
        side
    }

    fn layouts(&mut self, most: usize) -> Layouts {
        let shape = self.shape(most);
        let from = self.side(&shape, true);
        let to = self.side(&shape, false);
        let axis = |index: usize| Axis {
            len: shape[index],
            from: from.strides[index],
            to: to.strides[index],
        };
        let mut axes: Vec<Axis> = (0..shape.len()).map(axis).collect();
        for last in 1..axes.len() {
            axes.swap(last, self.below(last + 1));
        }
        Layouts { axes, from, to }
    }
}

/// A layout within a buffer of `len` elements, which it touches at both ends.
struct Side {
    strides: Vec<isize>,
    origin: usize,
    len: usize,
}

struct Layouts {
    axes: Vec<Axis>,
    from: Side,
    to: Side,
}

impl Layouts {
    /// Each element's position in the two buffers.
    fn positions(&self) -> Vec<(usize, usize)> {
        let mut positions = std::vec![(self.from.origin, self.to.origin)];
        for axis in &self.axes {
            let known = positions.len();
            for index in 0..known * (axis.len - 1) {
                let (from, to) = positions[index];
                let from = from.strict_add_signed(axis.from);
                positions.push((from, to.strict_add_signed(axis.to)));
            }
        }
        positions
    }
}

/// Runs a move on a copy of `before` with each instruction set, and compares the whole buffer.
fn check(before: &[u8], expected: &[u8], what: &dyn core::fmt::Debug, run: impl Fn(Isa, *mut u8)) {
    for isa in Isa::available().unwrap() {
        let mut actual = before.to_vec();
        run(isa, actual.as_mut_ptr());
        assert!(actual == expected, "{isa}: {what:?}");
    }
}

fn check_copy(random: &mut Random, layouts: &Layouts, bytes: usize) {
    let source = random.bytes(layouts.from.len * bytes);
    let before = random.bytes(layouts.to.len * bytes);
    let mut expected = before.clone();
    for (from, to) in layouts.positions() {
        expected[to * bytes..][..bytes].copy_from_slice(&source[from * bytes..][..bytes]);
    }
    let from = source.as_ptr().wrapping_add(layouts.from.origin * bytes);
    for mover in [Mover::FOR_ANY_DTYPE, Mover::for_sizes(0)] {
        check(&before, &expected, &(bytes, &layouts.axes), |isa, to| {
            let to = to.wrapping_add(layouts.to.origin * bytes);
            // SAFETY: the model has reached the same elements through checked slices.
            unsafe { mover.copy(isa, bytes, from, to, &mut layouts.axes.clone()) };
        });
    }
}

#[test]
fn copies_match_the_model() {
    let mut random = Random(1);
    for _ in 0..6000 {
        let bytes = random.pick(&[1, 1, 1, 2, 2, 4, 4, 8, 16]);
        let layouts = random.layouts(5000);
        check_copy(&mut random, &layouts, bytes);
    }
}

/// Layouts from each axis's length and two strides, none negative.
fn layouts_of(axes: [[usize; 3]; 3]) -> Layouts {
    let side = |column: usize| Side {
        strides: Vec::new(),
        origin: 0,
        len: axes
            .iter()
            .fold(1, |len, axis| len + (axis[0] - 1) * axis[column]),
    };
    let axis = |[len, from, to]: [usize; 3]| Axis {
        len,
        from: from as isize,
        to: to as isize,
    };
    Layouts {
        axes: axes.map(axis).into(),
        from: side(1),
        to: side(2),
    }
}

#[test]
fn transposed_pixels_match_the_model() {
    let mut random = Random(2);
    let mut check = |rows: usize, columns: usize, bytes: usize, channels: usize| {
        let layouts = layouts_of([
            [channels, 1, 1],
            [rows, columns * channels, channels],
            [columns, channels, rows * channels],
        ]);
        check_copy(&mut random, &layouts, bytes);
    };
    // A shape for each tile, then some of several patches.
    let lens = [4, 7, 8, 10, 16, 19, 41];
    let shapes = lens
        .iter()
        .flat_map(|&rows| lens.map(|columns| (rows, columns)));
    for (rows, columns) in shapes.chain([(48, 32), (320, 64), (35, 300), (5000, 6), (2100, 3)]) {
        for bytes in [1, 2, 4, 8, 16] {
            check(rows, columns, bytes, 1);
        }
        for bytes in [1, 2, 4] {
            check(rows, columns, bytes, 3);
        }
    }
    // Large enough to be prefetched.
    check(1088, 128, 16, 1);
}

#[test]
fn reversed_rows_match_the_model() {
    let mut random = Random(7);
    for bytes in [1, 2, 4, 8, 16] {
        for len in (1..70).chain([127, 128, 129, 1000]) {
            let mut layouts = layouts_of([[len, 1, 1], [3, len + 1, len + 2], [1, 0, 0]]);
            layouts.axes[0].from = -1;
            layouts.from.origin = len - 1;
            check_copy(&mut random, &layouts, bytes);
        }
    }
}

#[test]
fn repeated_rows_match_the_model() {
    let mut random = Random(6);
    for row in 2..34 {
        for copies in [79, 96, 131] {
            let pitch = row * copies + 1;
            let layouts = layouts_of([[row, 1, 1], [copies, 0, row], [2, row, pitch]]);
            check_copy(&mut random, &layouts, 1);
        }
    }
}

#[test]
fn a_few_copies_of_many_elements_match_the_model() {
    let mut random = Random(8);
    for bytes in [1, 2, 4, 8, 16] {
        for copies in 2..36 {
            for len in [3, 16, 67, 300] {
                let pitch = copies * len + 1;
                let layouts = layouts_of([[copies, 0, 1], [len, 1, copies], [2, len, pitch]]);
                check_copy(&mut random, &layouts, bytes);
            }
        }
    }
}

const PACKED: [DType; 5] = [DType::U4, DType::I4, DType::U2, DType::I2, DType::F4E2M1];

/// A packed element, extended by its sign.
fn element(dtype: DType, packed: &[u8], index: usize) -> u8 {
    let bits = dtype.bits();
    let high = packed[index * bits / 8] << (8 - bits - index * bits % 8);
    match dtype {
        DType::I4 | DType::I2 => (high as i8 >> (8 - bits)) as u8,
        _ => high >> (8 - bits),
    }
}

#[test]
fn unpacking_matches_the_model() {
    let mut random = Random(3);
    for _ in 0..1500 {
        let dtype = random.pick(&PACKED);
        let layouts = random.layouts(6000);
        let phase = random.pick(&[0, 0, 1, 3]) % (8 / dtype.bits());
        let packed = random.bytes(dtype.byte_len(phase + layouts.from.len).unwrap());
        let before = random.bytes(layouts.to.len);
        let mut expected = before.clone();
        for (from, to) in layouts.positions() {
            expected[to] = element(dtype, &packed, phase + from);
        }
        // From the far end, offsets are negative.
        let base = packed.as_ptr_range().end;
        let offset = (phase + layouts.from.origin) as isize;
        let offset = offset - (packed.len() * 8 / dtype.bits()) as isize;
        let what = (dtype, phase, &layouts.axes);
        check(&before, &expected, &what, |isa, to| {
            let to = to.wrapping_add(layouts.to.origin);
            // SAFETY: the model has reached the same elements through checked slices.
            unsafe { unpack(isa, dtype, base, offset, to, &mut layouts.axes.clone()) };
        });
    }
}

#[test]
fn packing_matches_the_model() {
    let mut random = Random(4);
    for _ in 0..1500 {
        let dtype = random.pick(&PACKED);
        let bits = dtype.bits();
        let layouts = random.layouts(6000);
        let phase = random.pick(&[0, 0, 1, 3]) % (8 / bits);
        let source = random.bytes(layouts.from.len);
        let before = random.bytes(dtype.byte_len(phase + layouts.to.len).unwrap());
        let mut expected = before.clone();
        for (from, to) in layouts.positions() {
            for bit in 0..bits {
                let place = (phase + to) * bits + bit;
                expected[place / 8] &= !(1 << (place % 8));
                expected[place / 8] |= (source[from] >> bit & 1) << (place % 8);
            }
        }
        let from = source.as_ptr().wrapping_add(layouts.from.origin);
        let offset = (phase + layouts.to.origin) as isize;
        let what = (dtype, phase, &layouts.axes);
        check(&before, &expected, &what, |isa, base| {
            // SAFETY: the model has reached the same elements through checked slices.
            unsafe { pack(isa, dtype, from, base, offset, &mut layouts.axes.clone()) };
        });
    }
}

#[test]
fn fills_cover_their_count_and_no_more() {
    let mut random = Random(5);
    for bytes in [1, 2, 4, 8, 16] {
        for count in (0..70).chain([127, 128, 129, 1000]) {
            let value = random.bytes(bytes);
            let before = random.bytes(count * bytes + 65);
            let mut expected = before.clone();
            expected[1..][..count * bytes].copy_from_slice(&value.repeat(count));
            check(&before, &expected, &(bytes, count), |isa, to| {
                // SAFETY: the buffer has room after its first byte.
                unsafe { fill(isa, bytes, value.as_ptr(), to.add(1), count) };
            });
        }
    }
}

/// The widened bits of a code, with one pattern for every NaN.
fn widened(dtype: DType, code: u16) -> u32 {
    match dtype.integer_range() {
        Some((least, greatest)) if i128::from(code) > greatest => {
            (i128::from(code) + 2 * least) as u32
        }
        Some(_) => code.into(),
        None if dtype == DType::Bool => (code != 0).into(),
        None => with_one_nan(dtype, minifloat::decode(dtype, code).to_bits()),
    }
}

fn with_one_nan(dtype: DType, bits: u32) -> u32 {
    if dtype.is_float() && f32::from_bits(bits).is_nan() {
        f32::NAN.to_bits()
    } else {
        bits
    }
}

#[test]
fn every_code_widens_to_its_value() {
    for &dtype in DType::ALL.iter().filter(|dtype| dtype.bits() < 32) {
        let bits = dtype.bits();
        let codes = (0..1 << bits.max(8)).map(|code: usize| (code % (1 << bits)) as u16);
        let mut source = Vec::new();
        let mut expected = Vec::new();
        for code in codes {
            let phase = if bits < 8 { 1 } else { 0 };
            let stored = match bits {
                16 => code.to_ne_bytes(),
                _ => [(code << (phase * bits)) as u8 | phase as u8, 0],
            };
            // SAFETY: `stored` holds the element.
            let one = unsafe { widen_one(dtype, stored.as_ptr(), phase as u8) };
            assert_eq!(with_one_nan(dtype, one as u32), widened(dtype, code));
            assert_eq!(one >> 32, one & 0xffff_ffff);
            expected.push(widened(dtype, code));
            match bits {
                8.. => source.extend(&stored[..bits / 8]),
                _ => source.push(element(dtype, &stored, phase)),
            }
        }
        for isa in Isa::available().unwrap() {
            for count in (0..35).chain([expected.len()]) {
                let skipped = expected.len() - count;
                let from = source[skipped * bits.div_ceil(8)..].as_ptr();
                let mut actual = std::vec![7_u32; count + 16];
                // SAFETY: `count` elements are left in the source, and their results fit.
                unsafe { widen(isa, dtype, from, actual.as_mut_ptr().cast(), count) };
                assert_eq!(actual.split_off(count), [7; 16]);
                let actual = actual.into_iter().map(|bits| with_one_nan(dtype, bits));
                let expected = expected[skipped..].iter().copied();
                assert!(actual.eq(expected), "{isa}: {count} of {dtype}");
            }
        }
    }
}

#[test]
fn wide_elements_are_read_as_they_are() {
    let bytes = 0x0102_0304_0506_0708_u64.to_ne_bytes();
    let word = 0x8102_0304_u32.to_ne_bytes();
    // SAFETY: each array holds an element.
    unsafe {
        assert_eq!(
            widen_one(DType::F64, bytes.as_ptr(), 0),
            0x0102_0304_0506_0708
        );
        assert_eq!(
            widen_one(DType::I32, word.as_ptr(), 0),
            0x8102_0304_8102_0304
        );
    }
}
