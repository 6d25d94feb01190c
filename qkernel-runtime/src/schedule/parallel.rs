//! Shares a space among threads.

use super::space::Space;
use super::{Job, tiles};
use crate::kernel::code::MAX_STEP;

/// # Safety
/// The streams must be valid for the job's code over the whole space, which has no blocks.
pub(super) unsafe fn run(job: &Job, space: &mut Space) {
    let pieces = job.pieces(space.elements());
    let Some((dim, size)) = (pieces > 1).then(|| cut(space, pieces)).flatten() else {
        // SAFETY: the caller's.
        return unsafe { tiles::run(job, space) };
    };
    let (space, len) = (&*space, space.lens[dim]);
    job.threads.for_each(len.div_ceil(size), &|index| {
        let mut piece = space.clone();
        piece.narrow(dim, index * size, size.min(len - index * size));
        // SAFETY: each piece runs once, the output's elements do not overlap, and no two pieces share a byte.
        unsafe { tiles::run(job, &mut piece) };
    });
}

/// The dimension to cut, and the indices of it in each piece. `None` if pieces might share a byte.
fn cut(space: &Space, pieces: usize) -> Option<(usize, usize)> {
    let (lens, output) = (&space.lens, space.output());
    let per_byte = (8 / output.dtype.bits()).max(1);
    let is_whole_bytes = |elements: isize| elements % per_byte as isize == 0;
    let mut usable = lens.len();
    if per_byte > 1 {
        // Each piece must be whole stretches of memory that begin on a byte.
        let mut reach = 0;
        let nested = (0..lens.len()).rev().all(|dim| {
            let inner = reach;
            reach += output.strides[dim] * (lens[dim] - 1) as isize;
            output.strides[dim] > inner
        });
        if !nested || !is_whole_bytes(output.offset) {
            return None;
        }
        usable = usable.min(1 + (0..lens.len()).take_while(|&dim| is_whole_bytes(output.strides[dim])).count());
    }
    let outermost = (0..usable).find(|&dim| lens[dim] >= pieces);
    let dim = outermost.or_else(|| (0..usable).max_by_key(|&dim| lens[dim]))?;
    let size = lens[dim].div_ceil(pieces);
    // Whole steps keep the pieces aligned, and off each other's cache lines.
    Some((dim, size.next_multiple_of(if size >= 4 * MAX_STEP { MAX_STEP } else { per_byte })))
}
