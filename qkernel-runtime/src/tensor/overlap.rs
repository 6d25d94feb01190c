//! Whether two elements of a layout share memory.
//!
//! Two elements lie `distance` apart if the difference of their indices, times the strides, sums to `distance`.
//! Finding such a difference is a knapsack problem, so the search has a budget. Nested strides hardly touch it.

use super::layout::{Layout, MAX_RANK};
use crate::error::Error;

/// The most candidates that one search tries.
const BUDGET: u32 = 1 << 20;

/// One element's index minus another's.
type Difference = [isize; MAX_RANK];

impl Layout {
    /// Checks that every index has an element of its own.
    #[inline]
    pub(super) fn check_no_overlap(&self) -> Result<(), Error> {
        if self.is_contiguous() {
            return Ok(());
        }
        match self.overlaps() {
            Some(false) => Ok(()),
            Some(true) => Err(Error::Overlap {
                shape: self.shape().into(),
                strides: self.strides().into(),
            }),
            None => Err(Error::OverlapUndecided {
                shape: self.shape().into(),
                strides: self.strides().into(),
            }),
        }
    }

    fn overlaps(&self) -> Option<bool> {
        let (least, greatest) = self.extent();
        if self.len() - 1 > greatest.abs_diff(least)
            || self.axes().any(|(len, stride)| len > 1 && stride == 0)
        {
            return Some(true);
        }
        let (levels, count) = self.levels();
        if levels[..count]
            .iter()
            .all(|level| level.stride.abs() > level.inner_reach)
        {
            return Some(false);
        }
        self.search(0, &|difference| *difference != [0; MAX_RANK])
    }

    /// Whether a byte could hold elements from both before and after `cut` along `axis`. The layout has no overlap, a
    /// byte holds `per_byte` elements, and element `[0, .., 0]` is number `phase` of its byte.
    pub(super) fn cut_shares_byte(
        &self,
        axis: usize,
        cut: usize,
        per_byte: isize,
        phase: isize,
    ) -> bool {
        if self.len() == 0 || cut == 0 || cut == self.shape()[axis] {
            return false;
        }
        (1 - per_byte..per_byte)
            .filter(|&distance| distance != 0)
            .any(|distance| {
                let in_one_byte = |difference: &Difference| {
                    let phases =
                        self.phases_before_cut(axis, cut as isize, difference, per_byte, phase);
                    (0..per_byte).any(|phase| {
                        phases >> phase & 1 != 0 && (0..per_byte).contains(&(phase + distance))
                    })
                };
                self.search(distance, &in_one_byte).unwrap_or(true)
            })
    }

    /// As a bit set, the places in their bytes of the elements that `difference` carries across the cut.
    fn phases_before_cut(
        &self,
        axis: usize,
        cut: isize,
        difference: &Difference,
        per_byte: isize,
        phase: isize,
    ) -> u8 {
        self.axes()
            .enumerate()
            .fold(1 << phase, |phases, (i, (len, stride))| {
                let len = len as isize;
                let (end_before, start_after) = if i == axis { (cut, cut) } else { (len, 0) };
                let indices = start_after.saturating_sub(difference[i]).max(0)
                    ..len.saturating_sub(difference[i]).min(end_before);
                // Places repeat after `per_byte` indices.
                indices.take(per_byte as usize).fold(0, |moved, index| {
                    let shift = (index * stride).rem_euclid(per_byte);
                    moved
                        | ((phases << shift | phases >> (per_byte - shift)) & ((1 << per_byte) - 1))
                })
            })
    }

    /// The axes longer than 1, widest stride first, and how many there are.
    fn levels(&self) -> ([Level; MAX_RANK], usize) {
        let mut levels = [Level::default(); MAX_RANK];
        let mut count = 0;
        for (axis, (len, stride)) in self.axes().enumerate().filter(|&(_, (len, _))| len > 1) {
            levels[count] = Level {
                axis,
                last: len as isize - 1,
                stride,
                inner_reach: 0,
            };
            count += 1;
        }
        levels[..count].sort_unstable_by_key(|level| -level.stride.abs());
        let mut reach = 0;
        for level in levels[..count].iter_mut().rev() {
            level.inner_reach = reach;
            reach += level.stride.abs() * level.last;
        }
        (levels, count)
    }

    /// Whether `accept` holds for a difference that spans `distance`. `None` if the budget runs out.
    fn search(&self, distance: isize, accept: &dyn Fn(&Difference) -> bool) -> Option<bool> {
        let (levels, count) = self.levels();
        Search {
            difference: [0; MAX_RANK],
            budget: BUDGET,
            accept,
        }
        .descend(&levels[..count], distance as i128)
    }
}

#[derive(Clone, Copy, Default)]
struct Level {
    axis: usize,
    /// The greatest index.
    last: isize,
    stride: isize,
    /// The greatest distance that the later levels span together.
    inner_reach: isize,
}

struct Search<'a> {
    difference: Difference,
    budget: u32,
    accept: &'a dyn Fn(&Difference) -> bool,
}

impl Search<'_> {
    fn descend(&mut self, levels: &[Level], distance: i128) -> Option<bool> {
        let Some((level, inner)) = levels.split_first() else {
            return Some(distance == 0 && (self.accept)(&self.difference));
        };
        let (stride, reach, last) = (
            level.stride.abs() as i128,
            level.inner_reach as i128,
            level.last as i128,
        );
        // Only these numbers of steps leave a distance that the inner levels can span.
        let fewest = -(reach - distance).div_euclid(stride).min(last);
        let most = (reach + distance).div_euclid(stride).min(last);
        for steps in fewest..=most {
            self.budget = self.budget.checked_sub(1)?;
            self.difference[level.axis] = steps as isize * level.stride.signum();
            if self.descend(inner, distance - steps * stride)? {
                return Some(true);
            }
        }
        Some(false)
    }
}
