//! Shares a space among threads.

use core::ops::Range;

use super::space::Space;
use super::track::Track;
use crate::abi::frame::MAX_STEP;

/// Runs of indices along one dimension, no two of which write the same byte.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pieces {
    pub(crate) dim: usize,
    len: usize,
    size: usize,
}

impl Pieces {
    /// About `wanted` pieces along one of `dims`. `None` if any two might share a byte.
    pub(crate) fn new(space: &Space, dims: Range<usize>, wanted: usize) -> Option<Self> {
        let packed = space
            .tracks
            .iter()
            .filter(|track| track.is_result && track.is_packed());
        let can_cut = |&dim: &usize| {
            packed
                .clone()
                .all(|track| cuts_between_bytes(space, track, dim))
        };
        let usable = dims.rev().filter(can_cut);
        let outermost = usable.clone().find(|&dim| space.lens[dim] >= wanted);
        let dim = outermost.or_else(|| usable.max_by_key(|&dim| space.lens[dim]))?;
        let len = space.lens[dim];
        let size = len.div_ceil(wanted);
        let per_byte = packed.map(|track| usize::from(8 / track.bits)).max();
        // Whole steps keep the pieces aligned, and off each other's cache lines.
        let multiple = if size >= 4 * MAX_STEP {
            MAX_STEP
        } else {
            per_byte.unwrap_or(1)
        };
        let size = size.next_multiple_of(multiple);
        (size < len).then_some(Self { dim, len, size })
    }

    pub(crate) fn count(&self) -> usize {
        self.len.div_ceil(self.size)
    }

    pub(crate) fn range(&self, index: usize) -> Range<usize> {
        let start = index * self.size;
        start..self.len.min(start + self.size)
    }
}

/// Whether runs of a byte's worth of indices along `dim` keep to bytes of their own.
///
/// They do if every dimension with a greater stride clears all the lesser ones, as `dim` does, and
/// moves by whole bytes: a run is then whole stretches of memory that each begin on a byte.
pub(crate) fn cuts_between_bytes(space: &Space, track: &Track, dim: usize) -> bool {
    let is_whole_bytes = |elements: isize| elements % isize::from(8 / track.bits) == 0;
    let moving = (0..space.rank).filter(|&dim| space.lens[dim] > 1 && track.strides[dim] != 0);
    let clears_lesser_ones = |outer: usize| {
        let lesser =
            |&inner: &usize| inner != outer && track.strides[inner] <= track.strides[outer];
        let reach = |inner: usize| track.strides[inner] * (space.lens[inner] - 1) as isize;
        track.strides[outer] > moving.clone().filter(lesser).map(reach).sum()
    };
    let suits = |other: usize| match track.strides[other] {
        ..0 => false,
        stride if stride < track.strides[dim] => true,
        stride => clears_lesser_ones(other) && (other == dim || is_whole_bytes(stride)),
    };
    is_whole_bytes(track.offset) && !track.has_blocks() && moving.clone().all(suits)
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;

    use super::super::track::MAX_DIMS;
    use super::*;

    /// Returns whether the output was cut at all. A race would show only by chance, so this looks at
    /// the bytes.
    fn assert_pieces_are_apart(output: Track, lens: [usize; 3], wanted: usize) -> bool {
        let mut all_lens = [1; MAX_DIMS];
        all_lens[..3].copy_from_slice(&lens);
        let space = Space {
            rank: 3,
            lens: all_lens,
            tracks: &mut [output],
        };
        let Some(pieces) = Pieces::new(&space, 0..3, wanted) else {
            return false;
        };
        let mut owners = BTreeMap::new();
        for flat in 0..space.elements() {
            let index = [
                flat % lens[0],
                flat / lens[0] % lens[1],
                flat / lens[0] / lens[1],
            ];
            let byte = output.offset_at(index.into_iter()) * isize::from(output.bits) / 8;
            let piece = index[pieces.dim] / pieces.size;
            let owner = *owners.entry(byte).or_insert(piece);
            assert_eq!(owner, piece, "{lens:?} {:?}", output.strides);
        }
        true
    }

    #[test]
    fn pieces_never_share_a_byte_of_a_packed_output() {
        let mut were_cut = 0;
        for mut choices in 0..2 * 2 * 3 * 2 * 4_usize.pow(6) {
            let mut choose = |count: usize| {
                let choice = choices % count;
                choices /= count;
                choice
            };
            let mut output = Track::buffer(core::ptr::null_mut(), 1);
            output.is_result = true;
            output.offset = choose(2) as isize;
            output.bits = [4, 2][choose(2)];
            let lens = [(); 3].map(|()| [2, 3, 4, 9][choose(4)]);
            let mut stride = 1;
            for dim in [[0, 1, 2], [2, 0, 1]][choose(2)] {
                output.strides[dim] = (stride + choose(4)) as isize;
                stride += output.strides[dim] as usize * (lens[dim] - 1);
            }
            let wanted = [2, 4, 8][choose(3)];
            were_cut += usize::from(assert_pieces_are_apart(output, lens, wanted));
        }
        assert!(were_cut > 10_000, "{were_cut}");
    }
}
