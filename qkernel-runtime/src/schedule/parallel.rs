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
        usable = usable.min(
            1 + (0..lens.len())
                .take_while(|&dim| is_whole_bytes(output.strides[dim]))
                .count(),
        );
    }
    let outermost = (0..usable).find(|&dim| lens[dim] >= pieces);
    let dim = outermost.or_else(|| (0..usable).max_by_key(|&dim| lens[dim]))?;
    let size = lens[dim].div_ceil(pieces);
    // Whole steps keep the pieces aligned, and off each other's cache lines.
    Some((
        dim,
        size.next_multiple_of(if size >= 4 * MAX_STEP {
            MAX_STEP
        } else {
            per_byte
        }),
    ))
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;

    use super::super::space::Stream;
    use super::*;
    use crate::DType;

    /// Returns whether the output was cut at all. A race would show only by chance, so this looks at the bytes.
    fn assert_pieces_are_apart(output: Stream, lens: [usize; 3], pieces: usize) -> bool {
        let space = Space {
            lens: lens.into_iter().collect(),
            streams: [output].into_iter().collect(),
        };
        let Some((dim, size)) = cut(&space, pieces) else {
            return false;
        };
        let mut owners = BTreeMap::new();
        for flat in 0..space.elements() {
            let index = [
                flat / lens[2] / lens[1],
                flat / lens[2] % lens[1],
                flat % lens[2],
            ];
            let position = output.offset
                + (0..3)
                    .map(|d| index[d] as isize * output.strides[d])
                    .sum::<isize>();
            let (byte, piece) = (
                position * output.dtype.bits() as isize / 8,
                index[dim] / size,
            );
            assert_eq!(
                *owners.entry(byte).or_insert(piece),
                piece,
                "{lens:?} {:?}",
                output.strides
            );
        }
        true
    }

    #[test]
    fn pieces_never_share_a_byte_of_a_packed_output() {
        let mut were_cut = 0;
        for mut choices in 0..2 * 2 * 3 * 4_usize.pow(6) {
            let mut choose = |count: usize| {
                let choice = choices % count;
                choices /= count;
                choice
            };
            let mut output = Stream::constant(
                core::ptr::null_mut(),
                choose(2) as u8,
                [DType::U4, DType::I2][choose(2)],
            );
            let lens = [(); 3].map(|()| [2, 3, 4, 9][choose(4)]);
            let mut stride = 1;
            for dim in (0..3).rev() {
                output.strides[dim] = (stride + choose(4)) as isize;
                stride += output.strides[dim] as usize * (lens[dim] - 1);
            }
            were_cut += usize::from(assert_pieces_are_apart(output, lens, [2, 4, 8][choose(3)]));
        }
        assert!(were_cut > 10_000, "{were_cut}");
    }
}
