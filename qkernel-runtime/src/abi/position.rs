//! The scalar reference's access to memory.

use super::frame::Strip;
use crate::simd::unaligned;

/// One element's place in each link.
///
/// Its methods are safe because only a loop makes one, from a frame that is valid for an interface,
/// and hands it only to a [`Reference`](super::program::Reference) that keeps to that interface.
#[derive(Debug)]
pub struct Position<'a> {
    pub(super) strips: &'a [Strip],
    pub(super) layer: usize,
    pub(super) row: isize,
    pub(super) column: isize,
}

impl Position<'_> {
    #[inline(always)]
    fn address(&self, link: usize, channel: usize) -> *mut u8 {
        let strip = self.strips[link].at_layer(self.layer);
        strip.address(self.row, self.column, channel)
    }

    /// Reads a channel of a `Load` or `Param` link, or an entry of a `Table` link.
    #[inline(always)]
    pub fn read<T: Copy>(&self, link: usize, channel: usize) -> T {
        // SAFETY: the strip holds this element, and the reference vouches for the channel and `T`.
        unsafe { unaligned::read(self.address(link, channel)) }
    }

    /// Writes a channel of a `Store` link.
    #[inline(always)]
    pub fn write<T: Copy>(&self, link: usize, channel: usize, value: T) {
        // SAFETY: the strip holds this element, and the reference vouches for the channel and `T`.
        unsafe { unaligned::write(self.address(link, channel), value) }
    }
}
