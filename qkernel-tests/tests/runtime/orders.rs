//! Rows whose steps are reordered: from last to first, as when an input lies just behind the output
//! within their pages, or woven from several strands.

use qkernel_runtime::__private::{Strategy, forcing};
use qkernel_runtime::Unpacked;
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

const PAGE: usize = 4096;
const UNTOUCHED: u8 = 0xa5;

#[qkernel]
fn difference(a: u8, b: u8) -> u8 {
    a - b
}

#[qkernel]
fn masked(a: u8, mask: Param<u8>) -> u8 {
    a ^ mask
}

#[qkernel]
fn brightened(a: u8) -> u8 {
    (a as f32 * 255.0).sqrt().floor()
}

#[qkernel]
fn in_steps(x: f32) -> Quantized<u8> {
    x
}

#[qkernel]
fn rotated([r, g, b]: [u8; 3]) -> [u8; 3] {
    [g, b, r]
}

#[qkernel]
fn below_peak(a: u8) -> u8 {
    a.reduce_max() - a
}

type Inputs<'a> = [&'a [u8]; 2];
type Call<'a> = dyn Fn(&Options, Inputs, &mut [u8]) -> Result<(), Error> + 'a;

/// A call on slices alone has no planner, and so cannot be forced.
fn row<T: Unpacked>(values: &[T]) -> View<'_, T> {
    View::new(values, &[values.len()]).unwrap()
}

/// Calls `call` with two inputs of `len` bytes that lie just behind its output, in each way that may
/// reorder steps. `expected` gives each result from those inputs and its index.
fn check(len: usize, call: &Call, expected: &dyn Fn(Inputs, usize) -> u8) {
    let spacing = len.next_multiple_of(PAGE) + PAGE;
    let mut random = Random(len as u64);
    let mut memory = vec![0; 3 * spacing + PAGE];
    memory.fill_with(|| random.bits() as u8);
    let first_page = memory.as_ptr().align_offset(PAGE);
    let (sources, target) = memory[first_page..].split_at_mut(2 * spacing);
    for (start, distance) in [(256, 64), (272, 16), (301, 21)] {
        let starts = [start - distance, spacing + start - 2 * distance];
        let inputs = starts.map(|start| &sources[start..][..len]);
        let mut wanted = vec![UNTOUCHED; target.len()];
        for index in 0..len {
            wanted[start + index] = expected(inputs, index);
        }
        for isa in Isa::available().unwrap() {
            let plain = Options::new().isa(isa);
            let streaming = forcing(plain, Strategy::Streaming);
            for options in [
                plain,
                streaming,
                forcing(plain, Strategy::Backward),
                forcing(plain, Strategy::Woven),
            ] {
                target.fill(UNTOUCHED);
                call(&options, inputs, &mut target[start..][..len]).unwrap();
                assert!(*target == wanted, "{len} bytes at {start}, {options:?}");
            }
        }
    }
}

#[test]
fn one_row() {
    for len in [2048, 2111, 24_001, 50_001] {
        check(
            len,
            &|options, [a, b], out| difference_with(options, row(a), b, out),
            &|[a, b], index| a[index].saturating_sub(b[index]),
        );
    }
}

#[test]
fn a_table() {
    for len in [9001, 40_001] {
        check(
            len,
            &|options, [a, _], out| brightened_with(options, row(a), out),
            &|[a, _], index| (u32::from(a[index]) * 255).isqrt() as u8,
        );
    }
}

#[test]
fn in_place() {
    for len in [2111, 40_001] {
        check(
            len,
            &|options, [a, b], out| {
                out.copy_from_slice(a);
                difference_with(options, InPlace, row(b), out)
            },
            &|[a, b], index| a[index].saturating_sub(b[index]),
        );
        check(
            len,
            &|options, [a, _], out| {
                out.copy_from_slice(a);
                brightened_with(options, InPlace, ViewMut::new(out, &[len])?)
            },
            &|[a, _], index| (u32::from(a[index]) * 255).isqrt() as u8,
        );
    }
}

/// A few values are at a tie or next to one, and put their steps in doubt.
#[test]
fn an_estimate() {
    for len in [2500, 70_001] {
        let value = |at: usize| {
            let fraction = if at.is_multiple_of(811) { 0.5 } else { 0.25 };
            ((at % 250) as f32 + fraction) * 0.3
        };
        let x: Vec<f32> = (0..len).map(value).collect();
        let expected: Vec<u8> = x
            .iter()
            .map(|x| (x / 0.3).round_ties_even() as u8)
            .collect();
        for isa in Isa::available().unwrap() {
            let options = forcing(Options::new().isa(isa), Strategy::Woven);
            let mut codes = vec![UNTOUCHED; len];
            let output = Quantized::new(&mut codes, 0.3_f32, 0_u8);
            in_steps_with(&options, row(&x), output).unwrap();
            assert!(codes == expected, "{len} values, {isa:?}");
        }
    }
}

#[test]
fn pixels() {
    let shape = [2117, 3];
    check(
        shape.iter().product(),
        &|options, [a, _], out| {
            rotated_with(options, View::new(a, &shape)?, ViewMut::new(out, &shape)?)
        },
        &|[a, _], index| a[index / 3 * 3 + (index + 1) % 3],
    );
}

#[test]
fn rows_with_params() {
    for shape in [[5, 576], [3, 1001]] {
        for axis in [0, 1] {
            let call = |options: &Options, [a, b]: Inputs, out: &mut [u8]| {
                let masks = Param::per_axis(&b[..shape[axis]], axis as isize);
                masked_with(
                    options,
                    View::new(a, &shape)?,
                    masks,
                    ViewMut::new(out, &shape)?,
                )
            };
            check(shape.iter().product(), &call, &|[a, b], index| {
                let position = [index / shape[1], index % shape[1]];
                a[index] ^ b[position[axis]]
            });
        }
    }
}

#[test]
fn rows_that_are_reduced() {
    let shape = [3, 832];
    check(
        shape.iter().product(),
        &|options, [a, _], out| {
            below_peak_with(options, View::new(a, &shape)?, ViewMut::new(out, &shape)?)
        },
        &|[a, _], index| {
            let row = &a[index / shape[1] * shape[1]..][..shape[1]];
            row.iter().max().unwrap() - a[index]
        },
    );
}
