//! The axes of a move, and how to put them in order and walk them.

use core::ptr::read_volatile;

/// The most axes that a move may have.
pub(crate) const MAX_AXES: usize = 14;

/// An axis of a move: at least one index, and a stride on each side.
///
/// Callers count strides in elements. Either may be negative, and `from` may be 0, to repeat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub(crate) len: usize,
    pub(crate) from: isize,
    pub(crate) to: isize,
}

impl Axis {
    /// An axis that adds nothing.
    pub(super) const SINGLE: Self = Self {
        len: 1,
        from: 0,
        to: 0,
    };

    /// A copy, made a field at a time. The optimiser would load two fields at once, which stalls
    /// if they were just stored one by one, as those of axes mostly were.
    #[inline(always)]
    pub(super) fn get(&self) -> Self {
        // SAFETY: references are valid for reads.
        unsafe {
            Self {
                len: read_volatile(&self.len),
                from: read_volatile(&self.from),
                to: read_volatile(&self.to),
            }
        }
    }

    #[inline(always)]
    pub(super) fn with_len(self, len: usize) -> Self {
        Self { len, ..self }
    }

    /// The same axis, for a move in the other direction.
    #[inline(always)]
    pub(super) fn mirrored(self) -> Self {
        Self {
            len: self.len,
            from: self.to,
            to: self.from,
        }
    }

    /// Counts from the other end, and moves `origin` there.
    #[inline(always)]
    pub(super) fn reverse(&mut self, origin: &mut Offsets) {
        *origin = origin.along(*self, self.len - 1);
        self.from = -self.from;
        self.to = -self.to;
    }
}

/// A position on each side, in the units of the strides.
#[derive(Clone, Copy, Default)]
pub(super) struct Offsets {
    pub(super) from: isize,
    pub(super) to: isize,
}

impl Offsets {
    /// The position at an index of an axis that starts here.
    #[inline(always)]
    pub(super) fn along(self, axis: Axis, index: usize) -> Self {
        Self {
            from: self.from + index as isize * axis.from,
            to: self.to + index as isize * axis.to,
        }
    }
}

/// The same move in as few axes as possible, with strides multiplied by `scale`, and where it now
/// starts. Every `to` is positive, and they ascend.
#[inline(always)]
pub(super) fn simplify(axes: &mut [Axis], scale: usize) -> (Offsets, &mut [Axis]) {
    let mut origin = Offsets::default();
    let mut sorted = 0;
    for index in 0..axes.len() {
        let mut axis = axes[index].get();
        if axis.len == 1 {
            continue;
        }
        axis.from *= scale as isize;
        axis.to *= scale as isize;
        if axis.to < 0 {
            axis.reverse(&mut origin);
        }
        let mut place = sorted;
        while place > 0 && axes[place - 1].to > axis.to {
            axes[place] = axes[place - 1].get();
            place -= 1;
        }
        axes[place] = axis;
        sorted += 1;
    }

    let mut merged = sorted.min(1);
    for index in 1..sorted {
        let outer = axes[index].get();
        let inner = &mut axes[merged - 1];
        let len = inner.len as isize;
        if inner.to.wrapping_mul(len) == outer.to && inner.from.wrapping_mul(len) == outer.from {
            inner.len *= outer.len;
        } else {
            axes[merged] = outer;
            merged += 1;
        }
    }
    (origin, &mut axes[..merged])
}

/// Makes the axis at `index` the first, and keeps the others in order.
#[inline(always)]
pub(super) fn bring_to_front(axes: &mut [Axis], index: usize) {
    let chosen = axes[index].get();
    for place in (0..index).rev() {
        axes[place + 1] = axes[place].get();
    }
    axes[0] = chosen;
}

/// Removes the first axis. If there is none, it gives a single index.
#[inline(always)]
pub(super) fn take(axes: &mut &mut [Axis]) -> Axis {
    axes.split_off_first_mut()
        .map_or(Axis::SINGLE, |first| first.get())
}

/// Visits every position of the axes, the first axis fastest.
pub(super) fn walk(axes: &[Axis], origin: Offsets, visit: &mut dyn FnMut(Offsets)) {
    let Some((&outermost, inner)) = axes.split_last() else {
        return visit(origin);
    };
    for index in 0..outermost.len {
        walk(inner, origin.along(outermost, index), visit);
    }
}
