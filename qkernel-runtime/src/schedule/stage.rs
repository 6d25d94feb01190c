//! Presents a tile of each stream to the loop: in place where it can, and otherwise through a buffer on the stack.

use core::mem::MaybeUninit;

use arrayvec::ArrayVec;

use super::copy::{self, Extent};
use super::runner::Runner;
use super::space::{MAX_DIMS, MAX_STREAMS, Space, Stream};
use super::{Job, MAX_INPUTS, MAX_SLOTS, widen};
use crate::kernel::code::{Code, Frame, Loops, MAX_STEP, Strip};

/// Enough for a joined row of every stream of the largest kernel.
const BUFFER_BYTES: usize = 80 << 10;
/// A tile is as large as keeps the buffers that are refilled for it within this part of the first-level cache.
const REFILLED_BYTES: usize = 12 << 10;
/// A stream that is read across its rows uses each cache line for many rows if the tile is this narrow.
const TRANSPOSED_COLUMNS: usize = 128;

#[repr(align(64))]
pub(super) struct Buffers {
    _bytes: [u8; BUFFER_BYTES],
}

pub(super) struct Tile {
    /// The first index along each dimension.
    pub(super) origin: [usize; MAX_DIMS],
    pub(super) rows: usize,
    /// The indices along the first of the column dimensions. The others are whole.
    pub(super) chunk: usize,
}

/// How one stream reaches the loop.
struct Feed {
    /// Bytes per element as the loop sees it.
    bytes: usize,
    convert: Option<&'static Code>,
    /// The columns are adjacent whole bytes.
    dense: bool,
    /// All columns are one element.
    constant: bool,
    row_stride: isize,
    buffer: *mut u8,
    /// The offset, rows and columns of what the buffer holds.
    holds: Option<(isize, usize, usize)>,
}

pub(super) struct Stager<'a> {
    job: &'a Job<'a>,
    loops: &'a Loops,
    space: &'a Space,
    /// The first of the column dimensions.
    first: usize,
    /// Columns per index along it.
    inner: usize,
    varying: bool,
    feeds: ArrayVec<Feed, MAX_STREAMS>,
    /// The elements that each buffer holds.
    capacity: usize,
    /// Where elements wait for a conversion.
    scratch: *mut u8,
    /// The buffers of the hoisted values, one after another.
    hoisted: *mut u8,
    /// The params' offsets, and the rows and columns, from which those were computed.
    hoisted_for: (ArrayVec<isize, MAX_SLOTS>, usize, usize),
}

impl<'a> Stager<'a> {
    pub(super) fn new(
        job: &'a Job<'a>,
        loops: &'a Loops,
        space: &'a Space,
        first: usize,
        buffers: &'a mut MaybeUninit<Buffers>,
    ) -> Self {
        let interface = &job.stages.main.interface;
        let (inputs, last) = (interface.inputs.len(), space.lens.len() - 1);
        let mut feeds = ArrayVec::<Feed, MAX_STREAMS>::new();
        for (index, stream) in space.streams.iter().enumerate() {
            let (bytes, convert) = match index.checked_sub(inputs) {
                None => (
                    interface.inputs[index].into(),
                    job.stages.before.filter(|_| index == 0),
                ),
                Some(param) if param < interface.params => {
                    (interface.slots[param].into(), widen::widening(stream.dtype))
                }
                Some(_) => (interface.output, job.stages.after),
            };
            let adjacent = stream.strides[last] == 1
                && (first..last).all(|d| stream.continues(d, d + 1, space.lens[d + 1]));
            feeds.push(Feed {
                bytes,
                convert,
                dense: adjacent && !stream.dtype.is_packed(),
                constant: stream.strides[first..=last]
                    .iter()
                    .all(|&stride| stride == 0),
                row_stride: if first > 0 {
                    stream.strides[first - 1]
                } else {
                    0
                },
                buffer: core::ptr::null_mut(),
                holds: None,
            });
        }
        let varying = feeds[inputs..inputs + interface.params]
            .iter()
            .any(|feed| !feed.constant);

        // A stream that is read in place, or is one value throughout, is at most padded to a step.
        let is_small = |index: usize, feed: &Feed| {
            let is_param = (inputs..inputs + interface.params).contains(&index);
            let in_place = feed.dense
                && feed.convert.is_none()
                && !(job.in_place && index == space.streams.len() - 1);
            if is_param && feed.constant {
                feed.row_stride == 0 || !varying && feed.convert.is_none()
            } else {
                in_place
            }
        };
        let large = || {
            feeds
                .iter()
                .enumerate()
                .filter(|(index, feed)| !is_small(*index, feed))
                .map(|(_, feed)| feed)
        };
        let converted = feeds
            .iter()
            .zip(&space.streams)
            .filter(|(feed, _)| feed.convert.is_some());
        let scratch_bytes = converted
            .map(|(_, stream)| stream.dtype.bits().div_ceil(8))
            .max()
            .unwrap_or(0);
        let hoisted_bytes = interface.slots[interface.params..]
            .iter()
            .map(|&bytes| usize::from(bytes))
            .sum::<usize>();
        let large_bytes =
            large().map(|feed| feed.bytes).sum::<usize>() + scratch_bytes + hoisted_bytes;
        let small_bytes = feeds.iter().map(|feed| feed.bytes).sum::<usize>()
            - large().map(|feed| feed.bytes).sum::<usize>();
        let capacity =
            (BUFFER_BYTES - small_bytes * MAX_STEP) / large_bytes.max(1) / MAX_STEP * MAX_STEP;
        let refilled =
            large().filter(|feed| !feed.constant && (first == 0 || feed.row_stride != 0));
        let refilled_bytes = refilled.map(|feed| feed.bytes).sum::<usize>().clamp(1, 12);
        let capacity = capacity.min(REFILLED_BYTES / refilled_bytes / MAX_STEP * MAX_STEP);

        let mut next = buffers.as_mut_ptr().cast::<u8>();
        let mut take = |bytes: usize| {
            let start = next;
            next = next.wrapping_add(bytes);
            start
        };
        for (index, feed) in feeds.iter_mut().enumerate() {
            feed.buffer = take(
                feed.bytes
                    * if is_small(index, feed) {
                        MAX_STEP
                    } else {
                        capacity
                    },
            );
        }
        let (scratch, hoisted) = (
            take(scratch_bytes * capacity),
            take(hoisted_bytes * capacity),
        );
        let (inner, hoisted_for) = (
            space.lens[first + 1..].iter().product(),
            (ArrayVec::new(), 0, 0),
        );
        Self {
            job,
            loops,
            space,
            first,
            inner,
            varying,
            feeds,
            capacity,
            scratch,
            hoisted,
            hoisted_for,
        }
    }

    /// The columns that the buffers hold whatever the dtypes: at least a step.
    pub(super) fn least_capacity(job: &Job) -> usize {
        let interface = &job.stages.main.interface;
        BUFFER_BYTES / (8 * (interface.inputs.len() + interface.slots.len() + 2)) / MAX_STEP
            * MAX_STEP
    }

    pub(super) fn columns(&self, chunk: usize) -> usize {
        chunk * self.inner
    }

    fn params(&self) -> core::ops::Range<usize> {
        self.job.stages.main.interface.inputs.len()..self.feeds.len() - 1
    }

    /// Whether the loop takes one value of this stream for a whole row.
    fn is_single(&self, index: usize) -> bool {
        self.feeds[index].constant && self.params().contains(&index)
    }

    fn is_direct(&self, index: usize, columns: usize) -> bool {
        let feed = &self.feeds[index];
        if self.is_single(index) {
            return !self.varying && feed.convert.is_none();
        }
        // A last step that overlaps would read what the step before it wrote.
        let rereads = self.job.in_place
            && index == self.feeds.len() - 1
            && !columns.is_multiple_of(self.loops.step);
        feed.dense && feed.convert.is_none() && columns >= self.loops.step && !rereads
    }

    fn hoists(&self) -> bool {
        self.varying && self.loops.prepare.is_some()
    }

    /// How many elements in a row, or rows, have the same params. 0 if they change within a row.
    pub(super) fn elements_sharing_params(&self) -> usize {
        let same_along = |dim: &usize| {
            self.space.streams[self.params()]
                .iter()
                .all(|stream| stream.strides[*dim] == 0)
        };
        let dims = (0..self.space.lens.len()).rev().take_while(same_along);
        if self.varying {
            0
        } else {
            dims.map(|dim| self.space.lens[dim]).product()
        }
    }

    /// Whether some buffer would be filled with the same for every row.
    pub(super) fn repeats_rows(&self) -> bool {
        self.varying
            || self
                .feeds
                .iter()
                .any(|feed| feed.row_stride == 0 && !feed.constant && !feed.dense)
    }

    /// The most rows, and indices along the first column dimension, of a tile.
    pub(super) fn limits(&self) -> (usize, usize) {
        let (len, streams) = (self.space.lens[self.first], 0..self.feeds.len());
        let staged = |index: &usize| !self.is_direct(*index, self.columns(len));
        let mut columns = usize::MAX;
        for index in streams
            .clone()
            .filter(staged)
            .filter(|&index| !self.is_single(index))
        {
            let column_stride =
                self.space.streams[index].strides[self.space.lens.len() - 1].unsigned_abs();
            let transposed = self.inner == 1
                && column_stride >= 16
                && self.feeds[index].row_stride.unsigned_abs() == 1;
            columns = columns
                .min(if transposed {
                    TRANSPOSED_COLUMNS
                } else {
                    usize::MAX
                })
                .min(self.capacity);
        }
        let columns = if self.hoists() {
            columns.min(self.capacity)
        } else {
            columns
        };
        let chunk = len.min(columns / self.inner);

        let width = self.columns(chunk).max(self.loops.step);
        let mut rows = usize::MAX;
        for index in streams.filter(|&index| self.feeds[index].row_stride != 0) {
            if self.hoists() && self.params().contains(&index)
                || !self.is_single(index) && !self.is_direct(index, self.columns(chunk))
            {
                rows = rows.min(self.capacity / width);
            } else if self.is_single(index) && staged(&index) {
                rows = rows.min(self.capacity / if self.varying { self.loops.step } else { 1 });
            }
        }
        // In place, a shorter last chunk may need the buffer that the others do not.
        let rows = if self.job.in_place && chunk < len {
            rows.min(self.capacity / width)
        } else {
            rows
        };
        (rows, chunk)
    }

    /// # Safety
    /// The tile must be within the space and [`Self::limits`], and one row high if it is narrower than a step.
    pub(super) unsafe fn run(&mut self, tile: &Tile, runner: &mut Runner) {
        let (output, columns) = (self.feeds.len() - 1, self.columns(tile.chunk));
        let (mut inputs, mut slots) = (
            ArrayVec::<Strip, MAX_INPUTS>::new(),
            ArrayVec::<Strip, MAX_SLOTS>::new(),
        );
        for index in 0..output {
            // SAFETY: the caller's.
            let strip = unsafe { self.present(index, tile) };
            if self.params().contains(&index) {
                slots.push(strip)
            } else {
                inputs.push(strip)
            }
        }
        let padded = columns.max(self.loops.step);
        if self.hoists() {
            // SAFETY: the params were just presented.
            unsafe { self.hoist(tile, padded, &mut slots) };
        }
        let (direct, feed) = (self.is_direct(output, columns), &self.feeds[output]);
        let target = if direct {
            self.in_place(output, tile)
        } else {
            Strip::new(feed.buffer, (columns * feed.bytes) as isize)
        };
        let (rows, varying, streaming) = (tile.rows, self.varying, direct && self.job.streaming);
        // SAFETY: every strip holds the tile, padded to a step. A buffered output overlaps nothing.
        unsafe {
            runner.run(&Frame {
                rows,
                columns: padded,
                inputs: &inputs,
                slots: &slots,
                output: target,
                varying,
                large: self.job.large,
                streaming,
            });
            if !direct {
                self.write_back(tile);
            }
        }
    }

    fn offset(&self, index: usize, tile: &Tile) -> isize {
        let stream = &self.space.streams[index];
        (0..=self.first).fold(stream.offset, |offset, dim| {
            offset + tile.origin[dim] as isize * stream.strides[dim]
        })
    }

    fn in_place(&self, index: usize, tile: &Tile) -> Strip {
        let stream = &self.space.streams[index];
        let bytes = (stream.dtype.bits() / 8) as isize;
        Strip::new(
            stream
                .base
                .wrapping_offset(self.offset(index, tile) * bytes),
            self.feeds[index].row_stride.wrapping_mul(bytes),
        )
    }

    fn extent(&self, stream: &Stream, index: usize, rows: usize, chunk: usize) -> Extent {
        let columns = (self.first..self.space.lens.len()).map(|dim| {
            (
                if dim == self.first {
                    chunk
                } else {
                    self.space.lens[dim]
                },
                stream.strides[dim],
            )
        });
        copy::extent(
            [(rows, self.feeds[index].row_stride)]
                .into_iter()
                .chain(columns),
        )
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn present(&mut self, index: usize, tile: &Tile) -> Strip {
        let (single, columns) = (self.is_single(index), self.columns(tile.chunk));
        if self.is_direct(index, columns) {
            return self.in_place(index, tile);
        }
        let (stream, feed, offset) = (
            &self.space.streams[index],
            &self.feeds[index],
            self.offset(index, tile),
        );
        let rows = if feed.row_stride == 0 { 1 } else { tile.rows };
        let width = if !single {
            columns
        } else if self.varying {
            self.loops.step
        } else {
            1
        };
        let is_held = feed.holds.is_some_and(|held| {
            held.0 == offset && (held.1 >= rows && held.2 == width || rows == 1 && held.2 >= width)
        });
        if !is_held {
            let extent = match single {
                true => copy::extent([(rows, feed.row_stride), (width, 0)]),
                false => self.extent(stream, index, rows, tile.chunk),
            };
            // SAFETY: the extent is within the stream, and within the limits that the buffers were sized for.
            unsafe { self.fill(stream, offset, &extent, feed) };
            self.feeds[index].holds = Some((offset, rows, width));
        }
        let feed = &self.feeds[index];
        let pitch = if feed.row_stride == 0 {
            0
        } else {
            width * feed.bytes
        };
        // While the loop reads this buffer, it fetches what follows the tile in the stream, for the next one.
        let next = offset
            .wrapping_add((rows * width) as isize)
            .wrapping_mul(stream.dtype.bits() as isize)
            / 8;
        let ahead = stream
            .base
            .wrapping_offset(next)
            .addr()
            .wrapping_sub(feed.buffer.addr()) as isize;
        Strip {
            ptr: feed.buffer,
            pitch: pitch as isize,
            column_mask: if single { 0 } else { usize::MAX },
            ahead,
        }
    }

    /// Fills a buffer with at least a step of elements, padding with zeros, which every dtype has.
    ///
    /// # Safety
    /// The extent must be within the stream from `offset`, and fit the buffers.
    unsafe fn fill(&self, stream: &Stream, offset: isize, extent: &Extent, feed: &Feed) {
        let (count, bytes) = (copy::count(extent), stream.dtype.bits().div_ceil(8));
        let mut gathered = if feed.convert.is_some() {
            self.scratch
        } else {
            feed.buffer
        };
        // SAFETY: the caller's, and a buffer holds at least a step.
        unsafe {
            if feed.convert.is_some()
                && count >= MAX_STEP
                && extent[..] == [(count, 1)]
                && !stream.dtype.is_packed()
            {
                gathered = stream.base.offset(offset * bytes as isize);
            } else {
                copy::gather(self.job.isa, stream, offset, extent, gathered);
                pad(gathered, count, bytes);
            }
            if let Some(convert) = feed.convert {
                self.convert(convert, gathered, feed.buffer, count);
            }
        }
    }

    /// # Safety
    /// The output's buffer must hold the tile.
    unsafe fn write_back(&self, tile: &Tile) {
        let index = self.feeds.len() - 1;
        let (stream, feed, offset) = (
            self.space.output(),
            &self.feeds[index],
            self.offset(index, tile),
        );
        let extent = self.extent(stream, index, tile.rows, tile.chunk);
        let (count, mut results) = (copy::count(&extent), feed.buffer);
        // SAFETY: the extent is the tile's part of the output, and the buffers hold it and at least a step.
        unsafe {
            if let Some(convert) = feed.convert {
                pad(results, count, feed.bytes);
                if count >= MAX_STEP && extent[..] == [(count, 1)] && !stream.dtype.is_packed() {
                    return self.convert(convert, results, self.in_place(index, tile).ptr, count);
                }
                self.convert(convert, results, self.scratch, count);
                results = self.scratch;
            }
            copy::scatter(self.job.isa, results, stream, offset, &extent);
        }
    }

    /// # Safety
    /// Both places must hold `count` elements, and at least [`MAX_STEP`].
    unsafe fn convert(&self, code: &Code, from: *mut u8, to: *mut u8, count: usize) {
        let (inputs, output) = (&[Strip::new(from, 0)], Strip::new(to, 0));
        let frame = Frame {
            rows: 1,
            columns: count.max(MAX_STEP),
            inputs,
            slots: &[],
            output,
            varying: false,
            large: false,
            streaming: false,
        };
        // SAFETY: the caller's, and the CPU has the job's instruction set.
        unsafe { (code.loops(self.job.isa.vector_bits()).uniform)(&frame) }
    }

    /// Adds the hoisted values to the params in `slots`, computing them unless the last tile had the same params.
    ///
    /// # Safety
    /// `slots` must hold the tile's params.
    unsafe fn hoist(
        &mut self,
        tile: &Tile,
        columns: usize,
        slots: &mut ArrayVec<Strip, MAX_SLOTS>,
    ) {
        let interface = &self.job.stages.main.interface;
        let per_row = self.feeds[self.params()]
            .iter()
            .any(|feed| feed.row_stride != 0);
        let mut buffer = self.hoisted;
        for bytes in interface.slots[interface.params..]
            .iter()
            .map(|&bytes| usize::from(bytes))
        {
            slots.push(Strip::new(
                buffer,
                if per_row {
                    (columns * bytes) as isize
                } else {
                    0
                },
            ));
            buffer = buffer.wrapping_add(bytes * self.capacity);
        }
        let rows = if per_row { tile.rows } else { 1 };
        let wanted = (
            self.params()
                .map(|index| self.offset(index, tile))
                .collect(),
            rows,
            columns,
        );
        if let Some(prepare) = self.loops.prepare.filter(|_| wanted != self.hoisted_for) {
            let output = Strip::new(core::ptr::null_mut(), 0);
            // SAFETY: the caller's, and the limits keep the hoisted values within their buffers.
            unsafe {
                prepare(&Frame {
                    rows,
                    columns,
                    inputs: &[],
                    slots,
                    output,
                    varying: true,
                    large: false,
                    streaming: false,
                })
            };
            self.hoisted_for = wanted;
        }
    }
}

/// # Safety
/// `buffer` must have room for [`MAX_STEP`] elements of `bytes`.
unsafe fn pad(buffer: *mut u8, count: usize, bytes: usize) {
    if count < MAX_STEP {
        // SAFETY: the caller's.
        unsafe {
            buffer
                .add(count * bytes)
                .write_bytes(0, (MAX_STEP - count) * bytes)
        };
    }
}
