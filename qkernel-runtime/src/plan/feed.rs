//! How each link reaches a loop.

use super::space::Space;
use super::track::{Conversion, Track};
use crate::abi::interface::{Access, Link};

/// How a loop gets its params.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Params {
    /// They are constant along a row, and the loop does the work on them for each row.
    Uniform,
    /// They are constant along a row, and the work on them is done first, for many rows at once.
    Prepared,
    /// They change along a row.
    Varying,
}

/// What a link's buffer holds for each row of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feed {
    /// Nothing: the loop takes the operand where it lies.
    Direct,
    /// The row's one value.
    One,
    /// A step of copies of the row's one value, for a param beside others that vary.
    Copies,
    /// Every column, in a plane for each channel.
    Columns,
    /// The last step of an output that is also read. Stored in place, it would overwrite what the
    /// step that it overlaps has yet to read.
    Tail,
}

/// A way to lay a loop over a space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows {
    /// How many of the innermost dimensions make up a row.
    pub(crate) joined: usize,
    /// The elements in those.
    pub(crate) len: usize,
    /// The loop's step. The scalar loop has 1, and takes any strides.
    pub(crate) step: usize,
    pub(crate) params: Params,
    /// The dimension that leads from row to row.
    pub(crate) dim: usize,
    /// Whether even what could be used in place goes through a buffer.
    pub(crate) buffers_all: bool,
}

/// Whether a track has one value for a whole row of `joined` dimensions.
#[inline(always)]
pub(crate) fn is_constant(track: &Track, joined: usize) -> bool {
    track.strides[0] == 0 && track.strides[1..joined].iter().all(|&stride| stride == 0)
}

impl Rows {
    /// Whether a row is shorter than a step, and so is padded in buffers.
    #[inline(always)]
    pub(crate) fn are_padded(&self) -> bool {
        self.len < self.step
    }

    /// Whether some dimensions lie between a row's own and the one that leads from row to row.
    #[inline(always)]
    pub(crate) fn skip_dims(&self) -> bool {
        self.dim > self.joined
    }

    #[inline(always)]
    pub(crate) fn feed(&self, space: &Space, track: &Track, link: Link) -> Feed {
        if link.access == Access::Table {
            return Feed::Direct;
        }
        let is_usable = track.is_native() && !self.buffers_all && !self.cross_blocks(track);
        if link.access != Access::Store && is_constant(track, self.joined) {
            return self.feed_of_constant(track, link, is_usable);
        }
        if !is_usable || !self.lie_ready(space, track, link) {
            return Feed::Columns;
        }
        // Joined rows may be cut into chunks that are not whole steps.
        if track.is_reread && (self.len & (self.step - 1) != 0 || self.joined > 1) {
            return Feed::Tail;
        }
        Feed::Direct
    }

    #[inline(always)]
    fn feed_of_constant(&self, track: &Track, link: Link, is_usable: bool) -> Feed {
        let one = if is_usable { Feed::Direct } else { Feed::One };
        if link.access != Access::Param || self.step == 1 {
            return one;
        }
        // To prepare many rows at once, a loop takes the rows' values as its columns.
        match (self.params, track.strides[self.dim]) {
            (Params::Varying, _) | (Params::Prepared, 0) => Feed::Copies,
            (Params::Uniform, _) | (Params::Prepared, 1) => one,
            (Params::Prepared, _) => Feed::One,
        }
    }

    /// Whether a tile may hold several of a track's blocks.
    #[inline(always)]
    fn cross_blocks(&self, track: &Track) -> bool {
        let is_in_tile = |dim: usize| dim < self.joined || dim == self.dim;
        let mut blocks = track.blocks.iter();
        track.has_blocks() && blocks.any(|block| block.size != 0 && is_in_tile(block.dim))
    }

    /// Whether a row's values are spaced as the loop needs.
    #[inline(always)]
    fn lie_ready(&self, space: &Space, track: &Track, link: Link) -> bool {
        let is_interleaved =
            link.interleaves() && track.channel == 1 && track.strides[0] == link.channels as isize;
        let is_adjacent = (track.strides[0] == 1 || is_interleaved) && !self.are_padded();
        let runs_on = |dim: usize| track.continues(dim - 1, space.lens[dim - 1], dim);
        (is_adjacent || self.step == 1) && (1..self.joined).all(runs_on)
    }
}

/// The bytes of buffer that one column or copy of a link takes, with those of its conversion.
#[inline]
pub(crate) fn buffered_bytes(track: &Track, link: Link) -> usize {
    match track.conversion {
        Conversion::None => link.element_bytes(),
        _ => link.element_bytes() + track.bytes(),
    }
}
