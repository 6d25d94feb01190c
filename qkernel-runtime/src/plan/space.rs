//! The index space of a call, and the ways to renumber it that keep every element.

use core::ops::Range;

use super::track::{Block, Dims, MAX_DIMS, Track};

/// A box of indices, and a track through it for each port or link. Dimension 0 is the innermost.
#[derive(Debug)]
pub(crate) struct Space<'a> {
    pub(crate) rank: usize,
    /// 1 from `rank` on.
    pub(crate) lens: Dims<usize>,
    pub(crate) tracks: &'a mut [Track],
}

impl Space<'_> {
    #[inline]
    pub(crate) fn elements(&self) -> usize {
        self.elements_within(self.rank)
    }

    /// The elements of the first `dims` dimensions.
    #[inline(always)]
    pub(crate) fn elements_within(&self, dims: usize) -> usize {
        product(&self.lens[..dims])
    }

    #[inline]
    pub(crate) fn has_blocks(&self) -> bool {
        self.tracks.iter().any(Track::has_blocks)
    }

    /// The tracks' blocks along `dim`.
    pub(crate) fn blocks_along(&self, dim: usize) -> impl Iterator<Item = Block> + Clone {
        self.tracks
            .iter()
            .filter_map(move |track| track.block_along(dim))
    }

    /// Keeps only `range` along `dim`.
    #[inline]
    pub(crate) fn narrow(&mut self, dim: usize, range: Range<usize>) {
        self.lens[dim] = range.len();
        if range.start > 0 {
            for track in self.tracks.iter_mut() {
                track.skip(dim, range.start);
            }
        }
    }

    /// Whether every block along `dim` is a whole number of runs of `size`, or the reverse.
    pub(crate) fn nests(&self, dim: usize, size: usize) -> bool {
        self.blocks_along(dim).all(|block| {
            let divides = size.is_multiple_of(block.size) && block.phase == 0;
            divides || (block.size.is_multiple_of(size) && block.phase.is_multiple_of(size))
        })
    }

    /// Makes `dim` two dimensions: runs of `size`, and outside them their count.
    ///
    /// There is room for a dimension, `size` divides the length, and the blocks [nest](Self::nests).
    pub(crate) fn split(&mut self, dim: usize, size: usize) {
        duplicate(&mut self.lens, dim);
        self.lens[dim] = size;
        self.lens[dim + 1] /= size;
        self.rank += 1;
        for track in self.tracks.iter_mut() {
            duplicate(&mut track.strides, dim);
            let mut moves_per_run = size;
            for block in track.blocks.iter_mut().filter(|block| block.size != 0) {
                if block.dim > dim {
                    block.dim += 1;
                } else if block.dim == dim && block.size <= size {
                    moves_per_run = size / block.size;
                } else if block.dim == dim {
                    moves_per_run = 1;
                    track.strides[dim] = 0;
                    *block = Block {
                        size: block.size / size,
                        phase: block.phase / size,
                        dim: dim + 1,
                    };
                }
            }
            // With a single run the product is never used, and may not fit.
            track.strides[dim + 1] = track.strides[dim + 1].wrapping_mul(moves_per_run as isize);
        }
        self.drop_idle_blocks();
    }

    /// Forgets the blocks that are one index long, or that hold all of their dimension.
    pub(crate) fn drop_idle_blocks(&mut self) {
        for track in self.tracks.iter_mut() {
            for block in track.blocks.iter_mut().filter(|block| block.size != 0) {
                let holds_all = self.lens[block.dim] <= block.size - block.phase;
                if holds_all {
                    track.strides[block.dim] = 0;
                }
                if holds_all || block.size == 1 {
                    *block = Block::NONE;
                }
            }
        }
    }

    /// Turns each block that divides its dimension into a dimension, the longest first.
    pub(crate) fn split_blocks(&mut self) {
        if !self.has_blocks() {
            return;
        }
        self.drop_idle_blocks();
        while self.rank < MAX_DIMS
            && let Some(block) = self.longest_dividing_block()
        {
            self.split(block.dim, block.size);
        }
    }

    fn longest_dividing_block(&self) -> Option<Block> {
        let mut longest = Block::NONE;
        for track in &*self.tracks {
            for block in &track.blocks {
                if block.size > longest.size
                    && self.lens[block.dim].is_multiple_of(block.size)
                    && self.nests(block.dim, block.size)
                {
                    longest = *block;
                }
            }
        }
        (longest.size != 0).then_some(longest)
    }

    /// Puts the space in its cheapest form: dimensions in the order in which track `lead` lies in
    /// memory, walked forwards, and merged wherever every track runs on. At least one is left.
    /// Its blocks are to be [split](Self::split_blocks) first.
    #[inline]
    pub(crate) fn simplify(&mut self, lead: usize) {
        if self.rank > 1 || self.tracks[lead].strides[0] < 0 {
            self.walk_forwards(0..self.rank, lead);
            self.sort(0..self.rank, lead);
            self.merge(0..self.rank);
        }
        self.rank = self.rank.max(1);
    }

    /// Reverses those of `dims` along which track `lead` goes backwards.
    pub(crate) fn walk_forwards(&mut self, dims: Range<usize>, lead: usize) {
        for dim in dims {
            if self.tracks[lead].strides[dim] < 0 && self.blocks_along(dim).next().is_none() {
                for track in self.tracks.iter_mut() {
                    track.offset += track.strides[dim] * (self.lens[dim] - 1) as isize;
                    track.strides[dim] = track.strides[dim].wrapping_neg();
                }
            }
        }
    }

    /// Orders `dims` by the size of track `lead`'s strides, with those that it repeats along last.
    #[inline]
    pub(crate) fn sort(&mut self, dims: Range<usize>, lead: usize) {
        for next in dims.start + 1..dims.end {
            let mut dim = next;
            let key = |stride: isize| stride.unsigned_abs().wrapping_sub(1);
            while dim > dims.start {
                let strides = &self.tracks[lead].strides;
                if key(strides[dim - 1]) <= key(strides[dim]) {
                    break;
                }
                self.swap(dim - 1, dim);
                dim -= 1;
            }
        }
    }

    pub(crate) fn swap(&mut self, a: usize, b: usize) {
        self.lens.swap(a, b);
        for track in self.tracks.iter_mut() {
            track.strides.swap(a, b);
            for block in &mut track.blocks {
                if block.dim == a || block.dim == b {
                    block.dim = a + b - block.dim;
                }
            }
        }
    }

    /// Drops those of `dims` that have one index, and merges neighbours among them that every track
    /// runs through. Row-major order is kept. Returns how many of them are left.
    #[inline]
    pub(crate) fn merge(&mut self, dims: Range<usize>) -> usize {
        let has_blocks = self.has_blocks();
        let mut kept = dims.start;
        let mut left = 0;
        for dim in dims.start..self.rank {
            let len = core::mem::replace(&mut self.lens[dim], 1);
            if dim < dims.end {
                if len == 1 {
                    continue;
                }
                if left > 0 && self.runs_on(kept - 1, dim, has_blocks) {
                    self.lens[kept - 1] *= len;
                    continue;
                }
                left += 1;
            }
            if kept != dim {
                self.swap(kept, dim);
            }
            self.lens[kept] = len;
            kept += 1;
        }
        self.rank = kept;
        left
    }

    #[inline]
    fn runs_on(&self, inner: usize, outer: usize, has_blocks: bool) -> bool {
        let is_blocked = |dim| self.blocks_along(dim).next().is_some();
        let continues = |track: &Track| track.continues(inner, self.lens[inner], outer);
        self.tracks.iter().all(continues)
            && !(has_blocks && (is_blocked(inner) || is_blocked(outer)))
    }
}

/// Gives `dim` a twin, and moves the later ones outwards. `copy_within` would be a call.
#[inline(always)]
fn duplicate<T: Copy>(values: &mut Dims<T>, dim: usize) {
    for place in (1..MAX_DIMS).rev() {
        if place > dim {
            values[place] = values[place - 1];
        }
    }
}

/// The product of a few lengths. A plain loop would be vectorised, which slows the usual few.
#[inline(always)]
pub(crate) fn product(lens: &[usize]) -> usize {
    match *lens {
        [] => 1,
        [only] => only,
        [first, second] => first * second,
        [first, second, third] => first * second * third,
        _ => product_of_many(lens),
    }
}

#[inline(never)]
fn product_of_many(lens: &[usize]) -> usize {
    lens.iter().product()
}
