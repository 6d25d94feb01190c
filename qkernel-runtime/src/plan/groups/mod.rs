//! Chooses how the passes of a kernel that reduces cover a space.
//!
//! A tile is a few groups. All passes run on it before the next, while it is in the caches. A group
//! whose terms do not fit the buffers is taken a stretch of positions at a time.

mod check;
mod lines;
mod numbering;
mod sizing;
mod tile;

pub(crate) use check::check;
pub(crate) use lines::{LinePlan, Lines};
pub(crate) use numbering::{Grouped, PositionBox, lead};
pub(crate) use sizing::{
    Arrangement, GroupPlan, GroupRequest, LONGEST_STRETCH, MOST_SHARED_GROUPS, visits_elements,
};
pub(crate) use tile::GroupTile;
