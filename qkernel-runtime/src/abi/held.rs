//! Vector code's access to what a uniform loop holds in registers: params, entries of tables, and
//! the values that are hoisted from those.

use super::parts;
use super::step::{Mode, Step};
use crate::simd::Simd;

impl<S: Simd, M: Mode> Step<'_, S, M> {
    /// Holds this row's value of a channel of a `Param` link, unless params vary along the row.
    #[inline(always)]
    pub fn hold_param<const BYTES: usize>(&mut self, held: usize, link: usize, channel: usize) {
        if const { !M::VARYING } {
            self.hold::<BYTES>(held, link, channel);
        }
    }

    /// Holds an entry of a `Table` link, or this row's value of a param.
    #[inline(always)]
    pub fn hold<const BYTES: usize>(&mut self, held: usize, link: usize, channel: usize) {
        let value = self.row_start(link, channel);
        // SAFETY: the strip has this channel's value for the row, and the link is `BYTES` wide.
        self.held[held] = unsafe { parts::splat::<S, BYTES>(self.simd, value) };
    }

    /// Holds a value from a step's lead for the rest of it.
    #[inline(always)]
    pub fn carry(&mut self, held: usize, value: S::Reg) {
        self.held[held] = value;
    }

    /// Reads what [`hold`](Self::hold) or [`carry`](Self::carry) holds.
    #[inline(always)]
    pub fn held(&self, held: usize) -> S::Reg {
        self.held[held]
    }

    #[inline(always)]
    pub(super) fn all_held<const HELD: usize>(&mut self) -> &mut [S::Reg; HELD] {
        self.held.first_chunk_mut().expect("the loop holds so many")
    }

    /// Reads a channel of a `Param` link, given where it is held in a uniform loop.
    #[inline(always)]
    pub fn param<const PARTS: usize, const SHARE: usize>(
        &self,
        held: usize,
        link: usize,
        channel: usize,
    ) -> [S::Reg; PARTS] {
        if const { M::VARYING } {
            // SAFETY: a whole step of values lies there, if only of copies.
            unsafe { parts::read::<S, PARTS, SHARE>(self.simd, self.address(link, channel)) }
        } else {
            parts::same::<S, PARTS>(self.held[held])
        }
    }

    /// The entries of a `Table` link, which have `bytes` in all.
    #[inline(always)]
    pub fn table(&self, link: usize, bytes: usize) -> &[u8] {
        // SAFETY: a table's entries are adjacent and initialised, and nothing stores to them.
        unsafe { &*core::ptr::slice_from_raw_parts(self.strips[link].ptr, bytes) }
    }

    /// Reads an entry of a `Table` link that has too many to hold.
    #[inline(always)]
    pub fn entry<const BYTES: usize>(&self, link: usize, index: u64) -> S::Reg {
        let entry = self.strips[link].address(0, 0, index as usize);
        // SAFETY: the table has this entry, and the link is `BYTES` wide.
        unsafe { parts::splat::<S, BYTES>(self.simd, entry) }
    }

    #[inline(always)]
    fn hoisted_address(&self, value: usize, bytes: usize) -> *mut u8 {
        let array = value.wrapping_mul(self.hoisted.spacing);
        let within = self.index.wrapping_mul(bytes);
        self.hoisted.ptr.wrapping_add(array).wrapping_add(within)
    }

    /// Holds this row's hoisted value from the buffer, in a uniform loop.
    #[inline(always)]
    pub fn restore<const BYTES: usize>(&mut self, value: usize) {
        let address = self.hoisted_address(value, BYTES);
        // SAFETY: a uniform loop's buffer has one of each hoisted value for the row.
        self.held[value] = unsafe { parts::splat::<S, BYTES>(self.simd, address) };
    }

    /// Reads a hoisted value of `bytes`.
    #[inline(always)]
    pub fn hoisted<const PARTS: usize, const SHARE: usize>(
        &self,
        value: usize,
        bytes: usize,
    ) -> [S::Reg; PARTS] {
        if const { M::VARYING } {
            let start = self.hoisted_address(value, bytes);
            // SAFETY: in a varying loop the buffer holds a whole step from this column.
            return unsafe { parts::read::<S, PARTS, SHARE>(self.simd, start) };
        }
        parts::same::<S, PARTS>(self.held[value])
    }

    /// Writes a hoisted value of `bytes`.
    #[inline(always)]
    pub fn keep<const PARTS: usize, const SHARE: usize>(
        &mut self,
        value: usize,
        bytes: usize,
        parts: [S::Reg; PARTS],
    ) {
        if const { M::VARYING } {
            let start = self.hoisted_address(value, bytes);
            // SAFETY: in a varying loop the buffer has room for a whole step from this column.
            return unsafe { parts::write::<S, PARTS, SHARE>(start, parts) };
        }
        self.held[value] = parts[0];
    }
}
