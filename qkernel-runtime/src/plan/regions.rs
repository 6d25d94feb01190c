//! Cuts a space where blocks are ragged, so that in each part they divide their dimension.

use core::ops::Range;

use arrayvec::ArrayVec;

use super::space::Space;
use crate::operand::granularity::Grouping;

/// Along the innermost dimension a shorter block fills no vector, so its values are spread out in a
/// buffer whether it is ragged or not.
pub(super) const SHORTEST_WORTH_A_CUT: usize = 16;

/// A dimension that is cut into its whole blocks and its short last one.
#[derive(Clone, Copy, Debug)]
struct Cut {
    dim: usize,
    len: usize,
    size: usize,
    /// Whether each block is a part of its own.
    singly: bool,
}

impl Cut {
    fn parts(&self) -> usize {
        if self.singly {
            self.len.div_ceil(self.size)
        } else {
            1 + usize::from(!self.len.is_multiple_of(self.size))
        }
    }

    fn part(&self, index: usize) -> Range<usize> {
        let whole = self.len - self.len % self.size;
        match (self.singly, index) {
            (true, _) => index * self.size..self.len.min((index + 1) * self.size),
            (false, 0) => 0..whole,
            (false, _) => whole..self.len,
        }
    }
}

/// The parts of a space. With no cut there is one.
#[derive(Debug, Default)]
pub(crate) struct Regions {
    cuts: ArrayVec<Cut, 2>,
}

impl Regions {
    /// Parts in which the longest blocks of params can become dimensions.
    pub(crate) fn for_params(space: &Space) -> Self {
        let mut regions = Self::default();
        for dim in 0..space.rank {
            let len = space.lens[dim];
            let longest = space.blocks_along(dim).map(|block| block.size).max();
            let pays = |&size: &usize| {
                let run = size.saturating_mul(space.lens[..dim].iter().product());
                !len.is_multiple_of(size) && run >= SHORTEST_WORTH_A_CUT && space.nests(dim, size)
            };
            if let Some(size) = longest.filter(pays)
                && !regions.cuts.is_full()
            {
                regions.cuts.push(Cut {
                    dim,
                    len,
                    size,
                    singly: false,
                });
            }
        }
        regions
    }

    /// Parts in which all groups have one shape.
    pub(crate) fn for_groups(space: &Space, grouping: Grouping) -> Self {
        let mut regions = Self::default();
        for dim in 0..space.rank {
            let len = space.lens[dim];
            let size = grouping.span(space.rank - 1 - dim);
            if (2..len).contains(&size) {
                // Params whose blocks straddle the groups' lie differently in each.
                let singly = !space.nests(dim, size);
                regions.cuts.push(Cut {
                    dim,
                    len,
                    size,
                    singly,
                });
            }
        }
        regions
    }

    pub(crate) fn count(&self) -> usize {
        self.cuts.iter().map(Cut::parts).product()
    }

    /// Narrows the space that was cut to one of its parts.
    pub(crate) fn narrow(&self, space: &mut Space, mut index: usize) {
        for cut in &self.cuts {
            space.narrow(cut.dim, cut.part(index % cut.parts()));
            index /= cut.parts();
        }
    }
}
