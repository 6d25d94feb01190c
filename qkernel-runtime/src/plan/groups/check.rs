//! What a kernel that reduces asks of a call's groups.

use crate::abi::routine::Passes;
use crate::error::Error;
use crate::operand::granularity::{Grouping, WHOLE};
use crate::plan::space::Space;
use crate::plan::track::Track;

/// Checks that a call's groups suit its kernel, and returns whether it has any.
pub(crate) fn check(
    space: &Space,
    grouping: Grouping,
    passes: &Passes,
    name_of: impl Fn(usize) -> &'static str,
) -> Result<bool, Error> {
    let span = |dim: usize| grouping.span(space.rank - 1 - dim);
    let group_len = |dim: usize| span(dim).min(space.lens[dim]);
    let has_groups = |dim: usize| space.lens[dim] > 0 || span(dim) == WHOLE;

    let is_group_param = |&(port, _): &(usize, &Track)| passes.group_params >> port & 1 == 1;
    for (port, track) in space.tracks.iter().enumerate().filter(is_group_param) {
        let varies_along = |dim: usize| {
            let block = track.block_along(dim);
            let holds_groups = block.is_some_and(|block| block.size.is_multiple_of(span(dim)));
            track.strides[dim] != 0 && group_len(dim) > 1 && !holds_groups
        };
        if (0..space.rank).any(varies_along) {
            let operand = name_of(port);
            return Err(Error::ParamVariesInGroup { operand });
        }
    }
    if !(0..space.rank).all(has_groups) {
        return Ok(false);
    }
    let len: usize = (0..space.rank).map(group_len).product();
    let max = passes.longest_group;
    if len as u64 > max {
        return Err(Error::GroupTooLong { len, max });
    }
    Ok(true)
}
