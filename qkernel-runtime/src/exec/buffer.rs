//! Carries a tile of one link between its operand and a buffer.

use arrayvec::ArrayVec;

use super::scratch::Scratch;
use crate::abi::frame::Strip;
use crate::abi::interface::{Access, Link};
use crate::isa::Isa;
use crate::moves::{self, Axis, MAX_AXES, Mover};
use crate::plan::feed::Feed;
use crate::plan::map::Plan;
use crate::plan::space::Space;
use crate::plan::tiling::Tile;
use crate::plan::track::{Block, Conversion, Track};

/// From an operand to a buffer, in elements.
type Axes = ArrayVec<Axis, MAX_AXES>;

/// A plane of rows for each channel. A link that is the same in every row has one row.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    /// The values as the loop takes them.
    values: *mut u8,
    /// The same values in the operand's dtype. It is `values` if there is no conversion.
    unconverted: *mut u8,
    /// The values in a plane.
    plane: usize,
    /// The rows and the chunk that it holds.
    holds: (usize, usize),
}

impl Buffer {
    pub(super) const NONE: Self = Self {
        values: core::ptr::null_mut(),
        unconverted: core::ptr::null_mut(),
        plane: 0,
        holds: (0, 0),
    };

    pub(super) fn new(
        plan: &Plan,
        track: &Track,
        link: Link,
        feed: Feed,
        scratch: &mut Scratch,
    ) -> Self {
        let Plan { rows, tiling, .. } = plan;
        let height = if track.strides[rows.dim] == 0 {
            1
        } else {
            tiling.rows
        };
        let plane = height * width(feed, rows.step, tiling.columns(rows.step));
        let values = scratch.take(plane * link.element_bytes());
        let unconverted = match track.conversion {
            Conversion::None => values,
            _ => scratch.take(plane * track.bytes()),
        };
        if rows.are_padded() && feed == Feed::Columns && link.access != Access::Store {
            // Every dtype has a code of all zeros.
            // SAFETY: the buffer was just taken, with room for all planes.
            unsafe { unconverted.write_bytes(0, plane * track.bytes() * link.channels as usize) };
        }
        Self {
            values,
            unconverted,
            plane,
            holds: (0, 0),
        }
    }
}

/// The values in a buffer's row.
fn width(feed: Feed, step: usize, columns: usize) -> usize {
    match feed {
        Feed::Direct | Feed::One => 1,
        Feed::Copies | Feed::Tail => step,
        Feed::Columns => columns,
    }
}

/// One link's part of one tile.
pub(super) struct Transfer<'a> {
    pub(super) isa: Isa,
    pub(super) mover: &'static Mover,
    pub(super) space: &'a Space<'a>,
    pub(super) plan: &'a Plan,
    pub(super) tile: &'a Tile,
    pub(super) track: &'a Track,
    pub(super) link: Link,
    pub(super) feed: Feed,
}

/// An axis of a transfer along which the operand moves once in `size` indices.
#[derive(Clone, Copy)]
struct Blocked {
    axis: Axis,
    size: usize,
    /// The indices that are left of the first block, or 0 if it is whole.
    head: usize,
}

impl Transfer<'_> {
    fn has_rows(&self) -> bool {
        self.track.strides[self.plan.rows.dim] != 0
    }

    fn height(&self) -> usize {
        if self.has_rows() { self.tile.rows } else { 1 }
    }

    fn columns(&self) -> usize {
        self.tile.chunk * self.plan.tiling.inner
    }

    fn width(&self) -> usize {
        let step = self.plan.rows.step;
        width(self.feed, step, self.columns().max(step))
    }

    fn offset(&self) -> isize {
        let origin = &self.tile.origin[..self.space.rank];
        self.track.offset_at(origin.iter().copied())
    }

    /// The buffer as a loop takes it.
    #[inline(always)]
    pub(super) fn strip(&self, buffer: &Buffer) -> Strip {
        let bytes = usize::from(self.link.bytes);
        let is_repeated = matches!(self.feed, Feed::One | Feed::Copies);
        Strip {
            ptr: buffer.values,
            column: if is_repeated { 0 } else { bytes as isize },
            row: if self.has_rows() {
                (self.width() * bytes) as isize
            } else {
                0
            },
            layer: 0,
            channel: (buffer.plane * bytes) as isize,
            ahead: 0,
        }
    }

    /// Fills the buffer if it is read and does not hold the tile yet, and points `strip` at it.
    ///
    /// It works in place. Copying what was just stored would wait for all earlier stores, which in a
    /// large call wait for memory.
    ///
    /// # Safety
    /// The tile is within the space and the tiling, and the buffer was made for this link.
    #[inline(never)]
    pub(super) unsafe fn present(&self, buffer: &mut Buffer, strip: &mut Strip) {
        *strip = self.strip(buffer);
        let holds = (self.height(), self.tile.chunk);
        if self.link.access == Access::Store
            || (holds == buffer.holds && !self.tile.has_moved(self.track))
        {
            return;
        }
        buffer.holds = holds;
        let offset = self.offset();
        let count = self.height() * self.width();
        // SAFETY: the axes cover the tile in the operand, and at most a plane for each channel in
        // the buffer. A padded row's other values were zeroed.
        unsafe {
            let unconverted = self.gather(offset, buffer);
            match self.track.conversion {
                Conversion::None => {}
                Conversion::Widen => (self.mover.widen)(
                    self.isa,
                    self.track.dtype,
                    unconverted,
                    buffer.values,
                    count,
                ),
            }
        }
        if self.feed == Feed::Columns && !self.plan.tiling.goes_down {
            // While the loop reads this buffer, it fetches what likely follows the tile.
            let next = (offset + count as isize).wrapping_mul(self.track.bits.into()) / 8;
            let next = self.track.base.wrapping_offset(next);
            strip.ahead = next.addr().wrapping_sub(buffer.values.addr()) as isize;
        }
    }

    /// Fetches the next tile, where tiles go down. Each of its rows starts a new stream, which is
    /// too short for the CPU to find.
    #[inline(never)]
    pub(super) fn fetch_tile_below(&self) {
        let track = self.track;
        let is_dense = track.strides[0] == self.link.channels as isize && !track.has_blocks();
        if self.feed != Feed::Columns || !self.has_rows() || !is_dense {
            return;
        }
        let bytes = |elements: isize| elements.wrapping_mul(track.bits.into()) / 8;
        let row_stride = track.strides[self.plan.rows.dim];
        let below = row_stride.wrapping_mul(self.tile.rows as isize);
        let start = bytes(self.offset().wrapping_add(below));
        let run = bytes(self.columns() as isize * track.strides[0]);
        moves::prefetch(
            track.base.wrapping_offset(start),
            bytes(row_stride),
            self.tile.rows,
            run as usize,
        );
    }

    /// Brings the tile's values together, and returns where they are: in the operand itself, if
    /// they are adjacent there and a conversion will read them.
    ///
    /// # Safety
    /// As for [`Self::present`], with the tile at `offset`.
    unsafe fn gather(&self, offset: isize, buffer: &Buffer) -> *const u8 {
        let track = self.track;
        let to = buffer.unconverted;
        // SAFETY: the axes cover the tile in the operand, and its place in the buffer.
        unsafe {
            if self.feed == Feed::Copies
                && self.height() == 1
                && self.link.channels == 1
                && !track.is_packed()
            {
                moves::fill(
                    self.isa,
                    track.bytes(),
                    track.address(offset),
                    to,
                    self.width(),
                );
                return to;
            }
            let mut axes = Axes::new();
            let mut blocked = ArrayVec::new();
            self.list_axes(buffer, &mut axes, &mut blocked);
            if blocked.is_empty() && self.is_converted_in_place(&axes) {
                return track.address(offset);
            }
            self.gather_blocks(&mut axes, &blocked, offset, to);
        }
        to
    }

    /// Whether a conversion can use the operand itself, since it lies as the buffer does.
    fn is_converted_in_place(&self, axes: &[Axis]) -> bool {
        let is_converted = !matches!(self.track.conversion, Conversion::None);
        let is_padded = self.feed == Feed::Columns && self.plan.rows.are_padded();
        is_converted
            && !self.track.is_packed()
            && !is_padded
            && axes.iter().all(|axis| axis.from == axis.to)
    }

    /// Lists the axes from the operand to the buffer: those without blocks, and those with.
    /// Returning the lists would copy all of their room.
    #[inline(always)]
    fn list_axes(&self, buffer: &Buffer, axes: &mut Axes, blocked: &mut ArrayVec<Blocked, 2>) {
        let rows = &self.plan.rows;
        let outer = rows.joined - 1;
        let mut add = |dim: usize, len: usize, to: usize| {
            // An axis that is lent is built in memory, and its copy then waits for those stores.
            match self.track.has_blocks() {
                _ if len == 1 => {}
                false => axes.push(self.axis(dim, len, to)),
                true => self.list_among_blocks(dim, len, to, axes, blocked),
            }
        };
        if self.feed == Feed::Columns {
            let mut inner = 1;
            for dim in 0..outer {
                add(dim, self.space.lens[dim], inner);
                inner *= self.space.lens[dim];
            }
            let chunks = if rows.dim == outer { self.height() } else { 1 };
            add(outer, self.tile.chunk * chunks, inner);
        }
        if rows.dim != outer {
            add(rows.dim, self.height(), self.width());
        }
        if self.feed == Feed::Copies {
            axes.push(Axis {
                len: rows.step,
                from: 0,
                to: 1,
            });
        }
        if self.link.channels > 1 {
            axes.push(Axis {
                len: self.link.channels as usize,
                from: self.track.channel,
                to: buffer.plane as isize,
            });
        }
    }

    /// So many indices along `dim` of the operand, which lie `to` apart in the buffer.
    #[inline(always)]
    fn axis(&self, dim: usize, len: usize, to: usize) -> Axis {
        Axis {
            len,
            from: self.track.strides[dim],
            to: to as isize,
        }
    }

    #[inline(never)]
    fn list_among_blocks(
        &self,
        dim: usize,
        len: usize,
        to: usize,
        axes: &mut Axes,
        blocked: &mut ArrayVec<Blocked, 2>,
    ) {
        let axis = self.axis(dim, len, to);
        let Some(Block { size, phase, .. }) = self.track.block_along(dim) else {
            return axes.push(axis);
        };
        let done = (phase + self.tile.origin[dim]) % size;
        let head = (size - done) % size;
        blocked.push(Blocked { axis, size, head });
    }

    /// Takes each blocked axis as three plain copies: the rest of its first block, its whole
    /// blocks, and the start of its last.
    ///
    /// # Safety
    /// All the axes together are readable in the track from `offset`, and writable from `to`.
    unsafe fn gather_blocks(
        &self,
        axes: &mut Axes,
        blocked: &[Blocked],
        offset: isize,
        to: *mut u8,
    ) {
        let track = self.track;
        let Some((&Blocked { axis, size, head }, others)) = blocked.split_first() else {
            // SAFETY: these are all the axes.
            return unsafe {
                if track.is_packed() {
                    (self.mover.unpack)(self.isa, track.dtype, track.base, offset, to, axes);
                } else {
                    self.mover
                        .copy(self.isa, track.bytes(), track.address(offset), to, axes);
                }
            };
        };
        let head = head.min(axis.len);
        let whole = (axis.len - head) / size;
        let last = (axis.len - head) % size;
        let mut offset = offset;
        let mut to = to;
        for (count, len) in [(1, head), (whole, size), (1, last)] {
            if count == 0 || len == 0 {
                continue;
            }
            let mut part = axes.clone();
            part.push(Axis {
                len,
                from: 0,
                to: axis.to,
            });
            let block = axis.to * len as isize;
            part.push(Axis {
                len: count,
                from: axis.from,
                to: block,
            });
            // SAFETY: the part's two axes cover some of the blocked one.
            unsafe { self.gather_blocks(&mut part, others, offset, to) };
            offset += axis.from * count as isize;
            to = to.wrapping_offset(block * (count * track.bytes()) as isize);
        }
    }

    /// Writes a buffer of columns to the operand.
    ///
    /// # Safety
    /// As for [`Self::present`], and the loop has stored the tile in the buffer.
    pub(super) unsafe fn drain(&self, buffer: &Buffer) {
        let track = self.track;
        let offset = self.offset();
        let mut axes = Axes::new();
        // A result has no blocks within a tile.
        self.list_axes(buffer, &mut axes, &mut ArrayVec::new());
        // SAFETY: the axes cover the tile in the operand, and its place in the buffer.
        unsafe {
            for axis in &mut axes {
                core::mem::swap(&mut axis.from, &mut axis.to);
            }
            if track.is_packed() {
                (self.mover.pack)(
                    self.isa,
                    track.dtype,
                    buffer.unconverted,
                    track.base,
                    offset,
                    &mut axes,
                );
            } else {
                self.mover.copy(
                    self.isa,
                    track.bytes(),
                    buffer.unconverted,
                    track.address(offset),
                    &mut axes,
                );
            }
        }
    }

    /// Writes the last step of each row to the operand, whose tile is at `operand`.
    ///
    /// # Safety
    /// As for [`Self::drain`].
    pub(super) unsafe fn drain_tail(&self, buffer: &Buffer, operand: Strip) {
        let step = self.plan.rows.step;
        let bytes = isize::from(self.link.bytes);
        let axis = |len: usize, from: usize, distance: isize| Axis {
            len,
            from: from as isize,
            to: distance / bytes,
        };
        let mut axes = [
            axis(step, 1, operand.column),
            axis(self.tile.rows, step, operand.row),
            axis(self.link.channels as usize, buffer.plane, operand.channel),
        ];
        let to = operand.at(0, self.columns() - step).ptr;
        // SAFETY: the axes cover the buffer, and the last step of the tile's rows in the operand.
        unsafe {
            self.mover
                .copy(self.isa, bytes as usize, buffer.values, to, &mut axes)
        };
    }
}
