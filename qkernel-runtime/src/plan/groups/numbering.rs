//! Renumbers a space into the positions within a group, and the groups.

use core::ops::Range;

use crate::abi::routine::Port;
use crate::operand::granularity::Grouping;
use crate::plan::space::Space;
use crate::plan::track::{Dims, MAX_DIMS, Track};

/// A space whose first dimensions are a group's positions, in row-major order. The rest, at least
/// one, lead from group to group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grouped {
    /// How many dimensions the positions have.
    pub(crate) position_dims: usize,
    /// The positions in a group.
    pub(crate) len: usize,
}

impl Grouped {
    /// Renumbers a space in which all groups have one shape. `lead` is the track that is read most.
    pub(crate) fn new(space: &mut Space, grouping: Grouping, lead: usize) -> Self {
        space.drop_idle_blocks();
        let rank = space.rank;
        let mut is_position: Dims<bool> = [false; MAX_DIMS];
        for dim in (0..rank).rev() {
            let size = grouping.span(rank - 1 - dim);
            if (2..space.lens[dim]).contains(&size) {
                space.split(dim, size);
                is_position.copy_within(dim..MAX_DIMS - 1, dim + 1);
            }
            is_position[dim] = size > 1;
        }
        let mut position_dims = 0;
        for dim in (0..space.rank).filter(|&dim| is_position[dim]) {
            for lower in (position_dims..dim).rev() {
                space.swap(lower, lower + 1);
            }
            position_dims += 1;
        }
        let position_dims = space.merge(0..position_dims);
        // Threads can cut a packed result only where it runs forwards.
        let is_packed_result = |track: &Track| track.is_result && track.is_packed();
        if let Some(packed) = space.tracks.iter().position(is_packed_result) {
            space.walk_forwards(position_dims..space.rank, packed);
        }
        space.sort(position_dims..space.rank, lead);
        space.merge(position_dims..space.rank);
        space.rank = space.rank.max(position_dims + 1);
        Self {
            position_dims,
            len: space.elements_within(position_dims),
        }
    }

    /// The box of positions that starts `range`, and is as long as that allows.
    #[inline(always)]
    pub(crate) fn first_box(&self, space: &Space, range: &Range<usize>) -> PositionBox {
        let mut positions = PositionBox::FIRST;
        if self.position_dims == 1 {
            positions.origin[0] = range.start;
            positions.lens[0] = range.len();
            positions.count = range.len();
            return positions;
        }
        let mut rest = range.start;
        let mut is_whole = true;
        for (dim, &len) in space.lens[..self.position_dims].iter().enumerate() {
            positions.origin[dim] = rest % len;
            rest /= len;
            if is_whole {
                let taken = (len - positions.origin[dim]).min(range.len() / positions.count);
                positions.lens[dim] = taken;
                positions.count *= taken;
                is_whole = taken == len;
            }
        }
        positions
    }
}

/// Positions that follow each other in a group, and make a box of its dimensions.
pub(crate) struct PositionBox {
    pub(crate) origin: Dims<usize>,
    pub(crate) lens: Dims<usize>,
    pub(crate) count: usize,
}

impl PositionBox {
    pub(crate) const FIRST: Self = Self {
        origin: [0; MAX_DIMS],
        lens: [1; MAX_DIMS],
        count: 1,
    };
}

/// The tensor whose layout matters most: the first that has the most distinct elements.
pub(crate) fn lead(ports: &[Port], space: &Space) -> usize {
    let tensors = (0..ports.len())
        .rev()
        .filter(|&port| ports[port].role.is_tensor());
    let distinct = |&port: &usize| {
        let moving = (0..space.rank).filter(|&dim| space.tracks[port].strides[dim] != 0);
        moving.map(|dim| space.lens[dim]).product::<usize>()
    };
    tensors.max_by_key(distinct).unwrap_or(0)
}
