//! Copies of any dtype between any two layouts.
//!
//! Elements of whole bytes are moved as they are, and so are the whole bytes of packed rows. The
//! other packed elements, and `bool`, of which only 1 may be stored, pass through a buffer.

use core::mem::MaybeUninit;

use arrayvec::ArrayVec;

use super::MAX_RANK;
use super::raw::Raw;
use crate::dtype::DType;
use crate::isa::Isa;
use crate::moves::{self, Axis};
use crate::threads::Crew;

/// The elements in the buffer: enough to hide the cost of a move, and a small part of L1.
const STAGE: usize = 8192;
/// A low estimate of the time to copy a byte, so that threads are never woken for too little.
const BYTE_NS: f32 = 0.03;

/// An element, by its distance from the first one in the byte at `base`.
#[derive(Clone, Copy)]
struct Place {
    base: *mut u8,
    offset: isize,
}

impl Place {
    /// The byte that holds the element.
    fn address(self, dtype: DType) -> *mut u8 {
        let bytes = match dtype.bits() as isize {
            bits @ ..8 => self.offset.div_euclid(8 / bits),
            bits => self.offset * (bits / 8),
        };
        self.base.wrapping_offset(bytes)
    }
}

/// The elements that some axes reach from one place, and where they go.
#[derive(Clone)]
pub(crate) struct Transfer {
    dtype: DType,
    from: Place,
    to: Place,
    /// In elements. None is empty.
    axes: ArrayVec<Axis, MAX_RANK>,
}

// SAFETY: it only says where elements are. Those who run it answer for touching them.
unsafe impl Sync for Transfer {}

impl Transfer {
    /// From the first element of `from` to the one that is `offset` after the first of `to`.
    #[inline]
    pub(crate) fn new(from: &Raw, to: &Raw, offset: isize) -> Self {
        let place = |raw: &Raw, offset: isize| Place {
            base: raw.ptr,
            offset: offset + isize::from(raw.phase),
        };
        Self {
            dtype: to.dtype,
            from: place(from, 0),
            to: place(to, offset),
            axes: ArrayVec::new(),
        }
    }

    /// Adds an axis that is not empty, inside those so far. It joins the last if it can.
    #[inline]
    pub(crate) fn add_axis(&mut self, axis: Axis) {
        let spans = |inner: isize, outer: isize| inner.wrapping_mul(axis.len as isize) == outer;
        match self.axes.last_mut() {
            _ if axis.len == 1 => {}
            Some(outer) if spans(axis.from, outer.from) && spans(axis.to, outer.to) => {
                let len = outer.len * axis.len;
                *outer = Axis { len, ..axis };
            }
            _ => self.axes.push(axis),
        }
    }

    /// # Safety
    /// The CPU has `isa`. The axes reach initialised elements of the source, and distinct elements
    /// of the target, which has the same dtype and is borrowed exclusively.
    pub(crate) unsafe fn run(&mut self, isa: Isa, threads: &Crew) {
        // SAFETY: the two parts are each some of this transfer's elements.
        unsafe {
            if !self.dtype.is_packed() {
                return self.share(isa, threads);
            }
            if let Some(mut bytes) = self.take_whole_bytes() {
                bytes.share(isa, threads);
            }
            // Threads might share a byte here.
            if self.len() > 0 {
                self.run_staged(isa);
            }
        }
    }

    fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    /// The `len` indices from `start` along one axis.
    fn part(&self, axis: usize, start: usize, len: usize) -> Self {
        let mut part = self.clone();
        part.from.offset += start as isize * self.axes[axis].from;
        part.to.offset += start as isize * self.axes[axis].to;
        part.axes[axis].len = len;
        part
    }

    /// The axis of at least `len` indices whose parts lie farthest apart in the target.
    fn outermost(&self, len: usize) -> Option<usize> {
        let long_enough = (0..self.axes.len()).filter(|&axis| self.axes[axis].len >= len);
        long_enough.max_by_key(|&axis| self.axes[axis].to.unsigned_abs())
    }

    /// If every packed row starts a byte on both sides, gives its whole bytes, and keeps the rest.
    fn take_whole_bytes(&mut self) -> Option<Self> {
        let per_byte = 8 / self.dtype.bits();
        let is_whole = |elements: isize| elements % per_byte as isize == 0;
        let (&row, outer) = self.axes.split_last()?;
        let starts_bytes = is_whole(self.from.offset)
            && is_whole(self.to.offset)
            && outer
                .iter()
                .all(|axis| is_whole(axis.from) && is_whole(axis.to));
        if !starts_bytes || row.from != 1 || row.to != 1 || row.len < per_byte {
            return None;
        }

        let mut bytes = self.clone();
        bytes.dtype = DType::U8;
        bytes.from.offset /= per_byte as isize;
        bytes.to.offset /= per_byte as isize;
        let last = outer.len();
        bytes.axes[last].len /= per_byte;
        for axis in &mut bytes.axes[..last] {
            axis.from /= per_byte as isize;
            axis.to /= per_byte as isize;
        }
        let rest = row.len % per_byte;
        *self = self.part(last, row.len - rest, rest);
        Some(bytes)
    }

    /// # Safety
    /// As for [`Self::run`], with elements of whole bytes.
    unsafe fn share(&mut self, isa: Isa, threads: &Crew) {
        let pieces = threads.pieces(self.len() as f32 * (self.dtype.bits() / 8) as f32 * BYTE_NS);
        let longest = || self.axes.iter().map(|axis| axis.len).max();
        let axis = (pieces > 1).then(|| self.outermost(pieces.min(longest()?)));
        let Some(axis) = axis.flatten() else {
            // SAFETY: this is the whole transfer.
            return unsafe { self.run_here(isa) };
        };
        let len = self.axes[axis].len;
        let size = len.div_ceil(pieces);
        let whole = &*self;
        threads.for_each(len.div_ceil(size), &|piece| {
            let start = piece * size;
            // SAFETY: each piece runs once, and no two share an element, or so a byte.
            unsafe { whole.part(axis, start, size.min(len - start)).run_here(isa) };
        });
    }

    /// # Safety
    /// As for [`Self::share`].
    #[inline]
    unsafe fn run_here(&mut self, isa: Isa) {
        let dtype = self.dtype;
        let from = self.from.address(dtype);
        let to = self.to.address(dtype);
        // SAFETY: the axes reach this transfer's elements from those two.
        unsafe {
            match dtype {
                DType::Bool => self.run_staged(isa),
                _ => moves::copy(isa, dtype.bits() / 8, from, to, &mut self.axes),
            }
        }
    }

    /// # Safety
    /// As for [`Self::run`], with elements of at most a byte.
    #[inline(never)]
    unsafe fn run_staged(&self, isa: Isa) {
        let mut buffer = [MaybeUninit::uninit(); STAGE];
        // SAFETY: this is the whole transfer.
        unsafe { self.run_through(isa, &mut buffer) }
    }

    /// Cuts the transfer until its parts fit the buffer. Each cut is along another axis.
    ///
    /// # Safety
    /// As for [`Self::run_staged`].
    unsafe fn run_through(&self, isa: Isa, buffer: &mut [MaybeUninit<u8>; STAGE]) {
        let count = self.len();
        let Some(axis) = self.outermost(2).filter(|_| count > STAGE) else {
            // SAFETY: the buffer has a byte for each element.
            return unsafe { self.stage(isa, buffer.as_mut_ptr().cast()) };
        };
        let len = self.axes[axis].len;
        let size = (STAGE / (count / len)).max(1);
        for start in (0..len).step_by(size) {
            let part = self.part(axis, start, size.min(len - start));
            // SAFETY: these are some of this transfer's elements.
            unsafe { part.run_through(isa, buffer) };
        }
    }

    /// # Safety
    /// As for [`Self::run_staged`], and `buffer` has room for a byte for each element.
    unsafe fn stage(&self, isa: Isa, buffer: *mut u8) {
        let Self {
            dtype, from, to, ..
        } = *self;
        let mut gather = self.axes.clone();
        let mut scatter = self.axes.clone();
        let mut count = 1;
        for (gather, scatter) in gather.iter_mut().zip(&mut scatter).rev() {
            gather.to = count as isize;
            scatter.from = count as isize;
            count *= gather.len;
        }
        // SAFETY: one side of each move is the transfer's, and the other is the first `count` bytes
        // of the buffer, which the first move fills.
        unsafe {
            if dtype.is_packed() {
                moves::unpack(isa, dtype, from.base, from.offset, buffer, &mut gather);
                return moves::pack(isa, dtype, buffer, to.base, to.offset, &mut scatter);
            }
            moves::copy(isa, 1, from.address(dtype), buffer, &mut gather);
            for byte in core::slice::from_raw_parts_mut(buffer, count) {
                *byte = u8::from(*byte != 0);
            }
            moves::copy(isa, 1, buffer, to.address(dtype), &mut scatter);
        }
    }
}
