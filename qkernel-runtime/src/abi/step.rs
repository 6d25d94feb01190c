//! Vector code's access to memory.

use core::cell::Cell;
use core::marker::PhantomData;

use super::frame::{Hoisted, Strip};
use super::interface::{Access, Interface, Slot};
use crate::simd::Simd;

/// Where a loop keeps its slots and hoisted values.
pub trait Mode {
    /// Whether they are loaded for each column, and not held in registers for a row.
    const VARYING: bool;
}

/// Params are constant along a row.
pub(super) enum Uniform {}

impl Mode for Uniform {
    const VARYING: bool = false;
}

/// Params change along a row.
pub(super) enum Varying {}

impl Mode for Varying {
    const VARYING: bool = true;
}

/// One step's place in each link. A value's registers are its parts, counted from 0.
///
/// Its methods are safe because only a loop makes one, from a frame that is valid for an interface,
/// and hands it only to a [`Program`](super::program::Program) that keeps to that interface.
pub struct Step<'a, S: Simd, M> {
    pub(super) simd: S,
    pub(super) interface: &'static Interface,
    pub(super) strips: &'a [Strip],
    pub(super) row: isize,
    pub(super) column: isize,
    /// A register for each slot, then for each hoisted value. It is no memory once inlined.
    pub(super) held: &'a mut [S::Reg],
    pub(super) hoisted: Hoisted,
    /// The step's first place in the buffer of hoisted values.
    pub(super) index: usize,
    pub(super) streaming: bool,
    pub(super) in_doubt: Cell<bool>,
    pub(super) mode: PhantomData<M>,
}

macro_rules! loads {
    ($($(#[$doc:meta])* $method:ident / $widening:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $method(&self, link: usize, channel: usize, part: usize) -> S::Reg {
            let start = self.address(link, channel);
            // SAFETY: a whole step of this channel lies there, and the part is within the step.
            unsafe { self.simd.$method(start.wrapping_add(part * (S::BYTES / $widening))) }
        }
    )*};
}

impl<S: Simd, M: Mode> Step<'_, S, M> {
    /// A channel of a link's first element in this step.
    #[inline(always)]
    pub(super) fn address(&self, link: usize, channel: usize) -> *mut u8 {
        self.strips[link].address(self.row, self.column, channel)
    }

    /// Whether a link's elements of `bytes` follow each other, with their channels together.
    #[inline(always)]
    pub(super) fn is_interleaved(&self, link: usize, bytes: usize) -> bool {
        self.strips[link].column == bytes as isize
    }

    loads! {
        /// Reads a link as it is. This and the widening loads are for links of 1 channel, or over 4.
        load / 1;
        /// Reads `u8` into 16-bit lanes.
        load_u8_16 / 2;
        /// Reads `i8` into 16-bit lanes.
        load_i8_16 / 2;
        /// Reads `u8` into 32-bit lanes.
        load_u8_32 / 4;
        /// Reads `i8` into 32-bit lanes.
        load_i8_32 / 4;
        /// Reads `u16` into 32-bit lanes.
        load_u16_32 / 2;
        /// Reads `i16` into 32-bit lanes.
        load_i16_32 / 2;
        /// Reads `f16` as `f32`.
        load_f16 / 2;
    }

    /// Reads one part of each channel of a link of 2 to 4 channels, whose values have `BYTES`.
    #[inline(always)]
    pub fn load_channels<const N: usize, const BYTES: usize>(
        &self,
        link: usize,
        part: usize,
    ) -> [S::Reg; N] {
        if self.is_interleaved(link, N * BYTES) {
            // SAFETY: a whole step of interleaved elements lies there, and the part is within it.
            return unsafe {
                self.simd.load_interleaved::<N, BYTES>(
                    self.address(link, 0).wrapping_add(part * N * S::BYTES),
                )
            };
        }
        // Plain `while` loops leave the optimiser less to inline in every kernel than iterators do.
        let mut channels = [self.load(link, 0, part); N];
        let mut channel = 1;
        while channel < N {
            channels[channel] = self.load(link, channel, part);
            channel += 1;
        }
        channels
    }

    /// Reads a slot, at its link's width.
    #[inline(always)]
    pub fn slot(&self, slot: usize, part: usize) -> S::Reg {
        if M::VARYING {
            let Slot { link, channel } = self.interface.slots[slot];
            if matches!(self.interface.links[link as usize].access, Access::Param) {
                return self.load(link as usize, channel as usize, part);
            }
        }
        self.held[slot]
    }

    /// The bytes of all of a `Table` link's entries.
    #[inline(always)]
    pub fn table(&self, link: usize) -> &[u8] {
        let len = self.interface.links[link].element_bytes();
        // SAFETY: a table's entries are adjacent and initialised, and nothing stores to them.
        unsafe { core::slice::from_raw_parts(self.strips[link].ptr, len) }
    }

    #[inline(always)]
    pub(super) fn hoisted_address(&self, value: usize) -> *mut u8 {
        let start = value * self.hoisted.spacing;
        let within = self.index * self.interface.hoisted[value] as usize;
        self.hoisted.ptr.wrapping_add(start + within)
    }

    /// Reads a hoisted value.
    #[inline(always)]
    pub fn hoisted(&self, value: usize, part: usize) -> S::Reg {
        if M::VARYING {
            let start = self.hoisted_address(value);
            // SAFETY: in a varying loop the buffer holds a whole step from this column.
            return unsafe { self.simd.load(start.wrapping_add(part * S::BYTES)) };
        }
        self.held[self.interface.slots.len() + value]
    }

    /// Writes a hoisted value.
    #[inline(always)]
    pub fn keep(&mut self, value: usize, part: usize, register: S::Reg) {
        if M::VARYING {
            let start = self.hoisted_address(value);
            // SAFETY: in a varying loop the buffer has room for a whole step from this column.
            return unsafe {
                self.simd
                    .store(start.wrapping_add(part * S::BYTES), register)
            };
        }
        self.held[self.interface.slots.len() + value] = register;
    }

    /// Puts the step in doubt if a lane's low 16 bits are below `window`. Returns the parts.
    #[inline(always)]
    pub fn doubt<const PARTS: usize>(
        &self,
        parts: [S::Reg; PARTS],
        window: S::Reg,
    ) -> [S::Reg; PARTS] {
        let mut least = parts[0];
        let mut part = 1;
        while part < PARTS {
            least = self.simd.min_u16(least, parts[part]);
            part += 1;
        }
        let near_tie = self.simd.any_low_half_below(least, window);
        self.in_doubt.set(self.in_doubt.get() | near_tie);
        parts
    }

    /// Writes all parts of a channel, of a link of 1 channel or over 4.
    #[inline(always)]
    pub fn store<const PARTS: usize>(&self, link: usize, channel: usize, parts: [S::Reg; PARTS]) {
        let start = self.address(link, channel);
        // SAFETY: there is room for a whole step of this channel, aligned if it is streamed.
        unsafe { store_parts(self.simd, start, parts, self.streaming) }
    }

    /// Writes one part of each channel of a link of 2 to 4 channels, whose values have `BYTES`.
    #[inline(always)]
    pub fn store_channels<const N: usize, const BYTES: usize>(
        &self,
        link: usize,
        part: usize,
        channels: [S::Reg; N],
    ) {
        if self.is_interleaved(link, N * BYTES) {
            let start = self.address(link, 0).wrapping_add(part * N * S::BYTES);
            let registers = self.simd.interleave::<N, BYTES>(channels);
            // SAFETY: there is room for a whole step of elements, aligned if it is streamed.
            return unsafe { store_parts(self.simd, start, registers, self.streaming) };
        }
        let mut channel = 0;
        while channel < N {
            let start = self.address(link, channel).wrapping_add(part * S::BYTES);
            // SAFETY: there is room for a whole step of this channel, aligned if it is streamed.
            unsafe { store_parts(self.simd, start, [channels[channel]], self.streaming) };
            channel += 1;
        }
    }
}

/// # Safety
/// `start` must be writable for all the parts. If `streaming`, it must be a multiple of 16, and the
/// thread must fence its stores before anything else touches those bytes.
#[inline(always)]
pub(crate) unsafe fn store_parts<S: Simd, const PARTS: usize>(
    simd: S,
    start: *mut u8,
    parts: [S::Reg; PARTS],
    streaming: bool,
) {
    let mut part = 0;
    // SAFETY: each part lies within what `start` is writable for, and keeps its alignment.
    unsafe {
        if streaming {
            while part < PARTS {
                simd.store_streaming(start.wrapping_add(part * S::BYTES), parts[part]);
                part += 1;
            }
        } else {
            while part < PARTS {
                simd.store(start.wrapping_add(part * S::BYTES), parts[part]);
                part += 1;
            }
        }
    }
}
