//! Transposes a volume, in patches that suit the caches and tiles that suit the registers.
//!
//! The inner axis counts the source's **rows**, and is dense in the destination. The outer axis
//! counts its **columns**, and is dense in the source. Each column is written from its first row
//! on, so what a tile spoils is written afterwards: by the next tile, or with the margins.

use core::ops::Range;

use super::axis::Axis;
use super::prefetch::prefetch;
use super::registers::{Compiled, Kernel, Steps, enter, misalignment};
use super::rows;
use super::tiles::{Flat, Square, Tall, Tile};
use super::volume::Volume;
use crate::isa::cpu::{self, Family};
use crate::simd::{BLOCK, Backend, CACHE_LINE, HAS_512, Simd, Vector128, Vector256, Vector512};

/// The bytes of a layer whose two sides fit L1 together.
const FITS_L1: usize = 16 << 10;

/// A layer that spreads over more bytes than this is taken to come from beyond L2. Below it,
/// prefetching was measured to lose.
const FAR: usize = 2 << 20;

/// So many rows or columns are few enough streams for the CPU to prefetch by itself. No tile has
/// more.
const FEW: usize = 32;

/// A tile, and the kernel that covers a patch with it.
#[derive(Debug)]
pub(super) struct Tiles {
    kernel: Compiled<Volume>,
    register: u8,
    rows: u8,
    columns: u8,
    margin: u8,
}

/// Few tiles earn code for narrower registers than the target's widest, up to 256 bits.
macro_rules! list {
    ($($tile:ty: $($backend:ty)|*),*) => {
        const { &[$($(Tiles::of::<$tile, $backend>(),)*)*] }
    };
}

impl Tiles {
    /// For units of one byte, and of three.
    pub(super) const FOR_BYTES: [&[Self]; 2] = [
        list!(
            Tall<1, 16, 16>: Vector256 | Vector128,
            Tall<1, 16, 8>: Vector256,
            Flat<1, 8>: Vector256,
            Tall<1, 16, 4>: Vector128,
            Flat<1, 4>: Vector128
        ),
        list!(Tall<3, 4, 4>: Vector256),
    ];

    /// For units of two bytes, and of six.
    pub(super) const FOR_HALVES: [&[Self]; 2] = [
        list!(
            Tall<2, 8, 8>: Vector256 | Vector128,
            Tall<2, 8, 4>: Vector128,
            Flat<2, 4>: Vector128
        ),
        list!(Tall<6, 2, 2>: Vector128),
    ];

    const fn of<T: Tile, B: Backend>() -> Self {
        let [rows, columns] = T::SHAPES[(B::BYTES > BLOCK) as usize];
        Self {
            kernel: enter::<Volume, Tiled<T>, B>,
            register: B::BYTES as u8,
            rows: rows as u8,
            columns: columns as u8,
            margin: T::MARGIN as u8,
        }
    }

    /// The fastest that fit these rows and columns. `narrow` are those for a unit that is not whole
    /// words.
    #[inline]
    pub(super) fn fitting(
        narrow: &'static [Self],
        unit: usize,
        rows: Axis,
        columns: Axis,
        widest: usize,
    ) -> Option<&'static Self> {
        // At such pitches the lines of a tile may share a set of the cache, and evict each other. A
        // square tile reads or writes each of them just once.
        let are_whole_lines = (rows.from | columns.to) % CACHE_LINE as isize == 0;
        let candidates: &[Self] = match unit {
            4 if HAS_512 && are_whole_lines => list!(
                Square<4, 16>: Vector512,
                Tall<4, 4, 4>: Vector256 | Vector128
            ),
            4 => list!(Tall<4, 4, 4>: Vector256 | Vector128),
            8 => list!(Tall<8, 2, 2>: Vector256 | Vector128),
            12 => list!(Tall<12, 1, 1>: Vector256),
            16 => list!(Tall<16, 1, 1>: Vector256),
            _ => narrow,
        };
        candidates.iter().find(|tiles| {
            usize::from(tiles.register) <= widest
                && usize::from(tiles.rows + tiles.margin) <= rows.len
                && usize::from(tiles.columns + tiles.margin) <= columns.len
        })
    }

    /// # Safety
    /// The volume must be a valid transposition that the tiles fit, and the CPU must have their
    /// registers.
    #[inline]
    pub(super) unsafe fn copy(&self, volume: &Volume) {
        let bytes = volume.unit * volume.inner.len * volume.outer.len;
        // SAFETY: the caller's volume is a patch if it needs no margin.
        unsafe {
            if self.margin == 0 && bytes <= FITS_L1 {
                (self.kernel)(volume)
            } else {
                self.copy_in_patches(volume)
            }
        }
    }

    /// # Safety
    /// As for [`Self::copy`].
    #[inline(never)]
    unsafe fn copy_in_patches(&self, volume: &Volume) {
        let unit = volume.unit;
        let margin = usize::from(self.margin);
        let rows = volume.inner.with_len(volume.inner.len - margin);
        let columns = volume.outer.with_len(volume.outer.len - margin);
        let size = PatchSize::new(unit, rows, columns);
        let mut patch = Volume {
            layers: Axis::SINGLE,
            ..*volume
        };
        for layer in volume.start.each(volume.layers) {
            let first_band = size.first(layer.to, columns.to, unit);
            let first_span = size.first(layer.from, rows.from, unit);
            for band in spans(rows.len, first_band, size.side, self.rows.into()) {
                for span in spans(columns.len, first_span, size.side, self.columns.into()) {
                    let corner = layer.along(rows, band.start).along(columns, span.start);
                    if size.prefetches {
                        // A tile's accesses alone would wait for few lines at a time.
                        prefetch(corner.to, columns.to, span.len(), band.len() * unit);
                        prefetch(corner.from, rows.from, band.len(), span.len() * unit);
                    }
                    patch.start = corner;
                    patch.inner.len = band.len();
                    patch.outer.len = span.len();
                    // SAFETY: the patch holds a tile, and leaves room for the margins.
                    unsafe { (self.kernel)(&patch) };
                }
            }
        }
        if margin > 0 {
            let last_rows = Volume {
                start: volume.start.along(rows, rows.len),
                inner: rows.with_len(margin),
                ..*volume
            };
            let last_columns = Volume {
                start: volume.start.along(columns, columns.len),
                outer: columns.with_len(margin),
                ..*volume
            };
            // SAFETY: both are parts of the valid volume.
            unsafe {
                rows::copy(&last_rows, 0);
                rows::copy(&last_columns, 0);
            }
        }
    }
}

/// The most rows and columns of a patch, at least [`FEW`], and whether to prefetch it.
struct PatchSize {
    side: usize,
    prefetches: bool,
}

impl PatchSize {
    fn new(unit: usize, rows: Axis, columns: Axis) -> Self {
        let narrowest = rows.len.min(columns.len);
        let source = rows.from.unsigned_abs().saturating_mul(rows.len);
        let destination = columns.to.unsigned_abs().saturating_mul(columns.len);
        let prefetches = narrowest > FEW && source.max(destination) > FAR;
        let side_bytes = if narrowest <= FEW {
            FITS_L1 / narrowest
        } else if prefetches {
            prefetched_side_bytes(unit)
        } else {
            16 * CACHE_LINE
        };
        let side = (side_bytes >> unit.next_power_of_two().ilog2()).next_multiple_of(FEW);
        Self { side, prefetches }
    }

    /// The units of a first patch after which the others start with a cache line, on a side whose
    /// pitch allows that.
    fn first(&self, start: *const u8, pitch: isize, unit: usize) -> usize {
        // Tiles of single bytes are so large that one more costs more than it saves.
        let can_align = unit > 1 && unit.is_power_of_two() && pitch % CACHE_LINE as isize == 0;
        if !can_align {
            return self.side;
        }
        match misalignment(start, CACHE_LINE, unit) {
            0 => self.side,
            past => (CACHE_LINE >> unit.trailing_zeros()) - past,
        }
    }
}

/// A side that keeps a prefetched patch in L2, even if a pitch is a power of two.
fn prefetched_side_bytes(unit: usize) -> usize {
    match cpu::family() {
        // With 16 ways it holds 128 rows, which are a quarter faster than 64 or 256.
        Family::Zen5 => (128 * unit.next_power_of_two()).min(8 * CACHE_LINE),
        _ => 4 * CACHE_LINE,
    }
}

/// Cuts `0..len` at `first`, and then after each `size`. Spans overlap to be `least` long.
fn spans(
    len: usize,
    first: usize,
    size: usize,
    least: usize,
) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let mut cut = first;
    core::iter::from_fn(move || {
        if start >= len {
            return None;
        }
        let end = cut.min(len).max(least);
        let span = start.min(end - least)..end;
        start = cut;
        cut += size;
        Some(span)
    })
}

/// Covers a patch with tiles, which overlap at its far edges. Their margins lie outside it.
///
/// It goes down strips that are a cache line wide, so that it is soon done with each line on both
/// sides, and fetches the lines that it will store to next.
struct Tiled<T>(T);

impl<T: Tile> Kernel<Volume> for Tiled<T> {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, patch: Volume) {
        let [tile_rows, tile_columns] = T::SHAPES[usize::from(S::BYTES > BLOCK)];
        let rows = Axis {
            to: T::UNIT as isize,
            ..patch.inner
        };
        let columns = Axis {
            from: T::UNIT as isize,
            ..patch.outer
        };
        let width = (CACHE_LINE / T::UNIT).next_multiple_of(tile_columns);
        for layer in patch.start.each(patch.layers) {
            for strip in spans(columns.len, width, width, tile_columns) {
                let top = layer.along(columns, strip.start);
                for row in Steps::new(rows.len, tile_rows) {
                    let left = top.along(rows, row);
                    for column in Steps::new(strip.len(), tile_columns) {
                        let corner = left.along(columns, column);
                        // SAFETY: the tile ends within the patch, which leaves room for its margins.
                        unsafe { T::transpose(s, corner, rows, columns) };
                        for index in 0..tile_columns {
                            s.prefetch(corner.along(columns, index).to.wrapping_add(CACHE_LINE));
                        }
                    }
                }
            }
        }
    }
}
