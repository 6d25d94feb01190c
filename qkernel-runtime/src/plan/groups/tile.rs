//! Steps through the groups of a space, a tile at a time.

use super::sizing::GroupPlan;
use crate::plan::space::Space;
use crate::plan::track::{Dims, MAX_DIMS};

/// The groups that are worked on together.
pub(crate) struct GroupTile {
    /// 0 along the dimensions of positions.
    pub(crate) origin: Dims<usize>,
    pub(crate) groups: usize,
}

impl GroupTile {
    pub(crate) fn first(space: &Space, plan: &GroupPlan) -> Self {
        Self {
            origin: [0; MAX_DIMS],
            groups: plan.groups.min(space.lens[plan.dim]),
        }
    }

    /// Moves to the next tile in the order of the dimensions, if there is one.
    pub(crate) fn advance(&mut self, space: &Space, plan: &GroupPlan) -> bool {
        for dim in plan.grouped.position_dims..space.rank {
            self.origin[dim] += if dim == plan.dim { self.groups } else { 1 };
            if self.origin[dim] < space.lens[dim] {
                self.groups = plan
                    .groups
                    .min(space.lens[plan.dim] - self.origin[plan.dim]);
                return true;
            }
            self.origin[dim] = 0;
        }
        false
    }
}
