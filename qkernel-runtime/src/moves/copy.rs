//! Copies between any two layouts: picks a kernel and the axes that it takes, and walks the rest.

use super::axis::{Axis, Offsets, bring_to_front, simplify, take, walk};
use super::registers::{Compiled, widest};
use super::volume::{Ends, Volume};
use super::{channels, repeat, rows, transpose, windows};
use crate::isa::Isa;

/// Copies elements of so many `bytes`, at any alignment. The axes may be in any order, and are
/// overwritten.
///
/// # Safety
/// Each element that the axes reach must be readable from `from` and writable from `to`. No
/// written byte may belong to two elements, or to the source.
pub(crate) unsafe fn copy(isa: Isa, bytes: usize, from: *const u8, to: *mut u8, axes: &mut [Axis]) {
    let widest = widest(isa);
    let (mut origin, mut axes) = simplify(axes, bytes);
    let mut unit = bytes;
    if let Some(first) = axes.first()
        && first.from == bytes as isize
        && first.to == bytes as isize
    {
        unit *= take(&mut axes, 0).len;
    }
    let choice = choose(unit, &mut axes, &mut origin, widest);
    let layers = take(&mut axes, 0);
    let run = |offsets: Offsets| {
        let volume = Volume {
            start: Ends { from, to }.offset(offsets.from, offsets.to),
            unit,
            inner: choice.inner,
            outer: choice.outer,
            layers,
        };
        // SAFETY: the volume is a part of the caller's elements, and the kernel was chosen for its
        // shape, among those whose registers the CPU has.
        unsafe {
            match choice.kernel {
                Some(kernel) => kernel(&volume),
                None => rows::copy(&volume, widest),
            }
        }
    };
    if axes.is_empty() {
        run(origin);
    } else {
        walk(axes, origin, &mut { run });
    }
}

/// The two inner axes of a volume, and their kernel if there is a better one than [`rows::copy`].
struct Choice {
    kernel: Option<Compiled<Volume>>,
    inner: Axis,
    outer: Axis,
}

/// Takes the axes of a kernel out of the simplified `axes`, and leaves its layers first.
#[inline(always)]
fn choose(unit: usize, axes: &mut &mut [Axis], origin: &mut Offsets, widest: usize) -> Choice {
    let is_dense = |stride: isize| stride.unsigned_abs() == unit;
    let choice = |kernel, inner, outer| Choice {
        kernel,
        inner,
        outer,
    };
    let Some(&first) = axes.first() else {
        return choice(None, Axis::SINGLE, Axis::SINGLE);
    };

    // Short items, or a repeated unit.
    if is_dense(first.to) && (first.from == 0 || is_dense(first.from)) {
        let second = axes.get(1).copied().unwrap_or(Axis::SINGLE);
        let mut kernel = windows::kernel(unit, first, second, widest);
        if kernel.is_none() && first.from == 0 {
            kernel = repeat::kernel(unit, first.len, widest);
        }
        if kernel.is_some() {
            return choice(kernel, take(axes, 0), take(axes, 0));
        }
    }

    // Where the source is dense along another axis, the two share cache lines, whatever the kernel.
    let across = axes.iter().position(|axis| is_dense(axis.from));
    if let Some(index @ 1..) = across {
        bring_to_front(&mut axes[1..], index - 1);
        if is_dense(first.to) {
            let mut columns = axes[1];
            let mut corner = *origin;
            if columns.from < 0 {
                columns.reverse(&mut corner);
            }
            let kernel = channels::transposing(unit, first, columns, widest)
                .or_else(|| transpose::kernel(unit, first.len, columns.len, widest));
            if kernel.is_some() {
                *origin = corner;
                axes[1] = columns;
                return choice(kernel, take(axes, 0), take(axes, 0));
            }
        }
    }

    if is_dense(first.to)
        && let kernel @ Some(_) = channels::picking(unit, first, widest)
    {
        return choice(kernel, take(axes, 0), take(axes, 0));
    }

    // Single units along the first axis, or along the second if the first is too short.
    for index in 0..axes.len().min(2) {
        if let kernel @ Some(_) = windows::kernel(unit, Axis::SINGLE, axes[index], widest) {
            return choice(kernel, Axis::SINGLE, take(axes, index));
        }
    }
    choice(None, take(axes, 0), take(axes, 0))
}
