//! Transposes by tiles of registers.
//!
//! The inner axis counts the source's **rows**, and is dense in the destination. The outer axis
//! counts its **columns**, and is dense in the source.

use super::axis::Axis;
use super::registers::{BLOCK, Compiled, Kernel, Steps, up_to_256};
use super::rows;
use super::volume::{Ends, Volume};
use crate::simd::Simd;

/// The kernel with the largest tile that fits.
#[inline]
pub(super) fn kernel(
    unit: usize,
    rows: usize,
    columns: usize,
    widest: usize,
) -> Option<Compiled<Volume>> {
    macro_rules! first_fitting {
        ($($tile:ty),*) => { None$(.or_else(|| fitting::<$tile>(rows, columns, widest)))* };
    }
    match unit {
        1 => first_fitting!(
            Tall<1, 16, 16>,
            Tall<1, 16, 8>,
            Flat<1, 8>,
            Tall<1, 16, 4>,
            Flat<1, 4>
        ),
        2 => first_fitting!(Tall<2, 8, 8>, Tall<2, 8, 4>, Flat<2, 4>),
        3 => first_fitting!(Tall<3, 4, 4>),
        4 => first_fitting!(Tall<4, 4, 4>),
        6 => first_fitting!(Tall<6, 2, 2>),
        8 => first_fitting!(Tall<8, 2, 2>),
        12 => first_fitting!(Tall<12, 1, 1>),
        _ => None,
    }
}

#[inline(always)]
fn fitting<T: Tile>(rows: usize, columns: usize, widest: usize) -> Option<Compiled<Volume>> {
    let fits = |register: usize| {
        let (tile_rows, tile_columns) = T::shape(register);
        register <= widest && tile_rows + T::MARGIN <= rows && tile_columns + T::MARGIN <= columns
    };
    let register = if fits(2 * BLOCK) { 2 * BLOCK } else { BLOCK };
    fits(register).then(|| up_to_256::<Volume, Tiled<T>>(register))
}

/// A way to transpose a few rows and columns in registers of one or two blocks.
trait Tile {
    const UNIT: usize;
    /// How many units past its edge the tile may read in a row, and spoil in a column.
    const MARGIN: usize = 0;

    /// The rows and the columns, with registers of this size.
    fn shape(register: usize) -> (usize, usize);

    /// # Safety
    /// The tile at `corner`, with its margins, must be part of a valid volume with these axes.
    unsafe fn transpose<S: Simd>(s: S, corner: Ends, rows: Axis, columns: Axis);
}

/// Interleaves `N` registers, a power of two, within each block.
///
/// Write a lane's place as the bits of its register's number, then those of its position. A round
/// of zips rotates these by one, so `log2(N)` rounds bring the register's bits to the low end.
#[inline(always)]
fn zip_all<S: Simd, const N: usize, const UNIT: usize>(s: S, mut regs: [S::Reg; N]) -> [S::Reg; N] {
    for _ in 0..N.ilog2() {
        let before = regs;
        for pair in 0..N / 2 {
            let a = before[pair];
            let b = before[pair + N / 2];
            [regs[2 * pair], regs[2 * pair + 1]] = match UNIT {
                3 => s.zip_blocks::<4>(a, b),
                6 => s.zip_blocks::<8>(a, b),
                _ => s.zip_blocks::<UNIT>(a, b),
            };
        }
    }
    regs
}

/// `LANES` rows for each block, of which `COLUMNS` columns are loaded. Each column becomes a
/// register. A unit of 3, 6 or 12 bytes is padded to a lane on the way.
struct Tall<const UNIT: usize, const LANES: usize, const COLUMNS: usize>;

impl<const UNIT: usize, const LANES: usize, const COLUMNS: usize> Tall<UNIT, LANES, COLUMNS> {
    const PADDED: bool = UNIT * LANES < BLOCK;

    /// The indices that move lanes of `from` bytes to lanes of `to` bytes.
    const fn respace(from: usize, to: usize) -> [u8; 64] {
        let mut indices = [0; 64];
        let mut byte = 0;
        while byte < indices.len() {
            let in_block = byte % BLOCK;
            indices[byte] = ((in_block / to * from + in_block % to) % BLOCK) as u8;
            byte += 1;
        }
        indices
    }

    /// Loads one row into the first block, and another into the second if there is one.
    ///
    /// # Safety
    /// Both rows must be readable for the columns and the margin, if they are used.
    #[inline(always)]
    unsafe fn load<S: Simd>(s: S, first: *const u8, second: *const u8) -> S::Reg {
        // SAFETY: a row is read for a block if its columns fill the lanes, else for just those.
        unsafe {
            if const { COLUMNS == LANES } {
                return match S::BYTES {
                    BLOCK => s.load(first),
                    _ => s.load_pieces([first, second]),
                };
            }
            match S::BYTES {
                BLOCK => Self::load_part(s, first),
                _ => s.join_pieces([Self::load_part(s, first), Self::load_part(s, second)]),
            }
        }
    }

    /// # Safety
    /// The row must be readable for the columns, which have 4 or 8 bytes.
    #[inline(always)]
    unsafe fn load_part<S: Simd>(s: S, row: *const u8) -> S::Reg {
        // SAFETY: each arm reads the columns that the caller lends.
        unsafe {
            match const { COLUMNS * UNIT } {
                4 => s.splat_32(row.cast::<u32>().read_unaligned()),
                _ => s.splat_64(row.cast::<u64>().read_unaligned()),
            }
        }
    }
}

impl<const UNIT: usize, const LANES: usize, const COLUMNS: usize> Tile
    for Tall<UNIT, LANES, COLUMNS>
{
    const UNIT: usize = UNIT;
    const MARGIN: usize = (BLOCK - UNIT * LANES).div_ceil(UNIT);

    #[inline(always)]
    fn shape(register: usize) -> (usize, usize) {
        (register / BLOCK * LANES, COLUMNS)
    }

    #[inline(always)]
    unsafe fn transpose<S: Simd>(s: S, corner: Ends, rows: Axis, columns: Axis) {
        let mut regs = [s.splat_32(0); LANES];
        for (index, reg) in regs.iter_mut().enumerate() {
            let first = corner.along(rows, index);
            // SAFETY: these are rows of the tile, the second only if a register has two blocks.
            *reg = unsafe { Self::load(s, first.from, first.along(rows, LANES).from) };
            if const { Self::PADDED && LANES > 1 } {
                let pad = s.constant(const { &Self::respace(UNIT, BLOCK / LANES) });
                *reg = s.permute_bytes(*reg, pad);
            }
        }
        let regs = zip_all::<S, LANES, UNIT>(s, regs);
        for (index, &reg) in regs[..COLUMNS].iter().enumerate() {
            let to = corner.along(columns, index).to;
            let mut column = reg;
            if const { Self::PADDED && LANES > 1 } {
                let unpad = s.constant(const { &Self::respace(BLOCK / LANES, UNIT) });
                column = s.permute_bytes(column, unpad);
            }
            // SAFETY: this is a column of the tile, and padding ends within the margin.
            unsafe {
                if const { Self::PADDED && S::BYTES > BLOCK } {
                    s.store_pieces([to, to.add(UNIT * LANES)], column);
                } else {
                    s.store(to, column);
                }
            }
        }
    }
}

/// `ROWS` rows, too few to fill a block, of a register each.
struct Flat<const UNIT: usize, const ROWS: usize>;

impl<const UNIT: usize, const ROWS: usize> Tile for Flat<UNIT, ROWS> {
    const UNIT: usize = UNIT;

    #[inline(always)]
    fn shape(register: usize) -> (usize, usize) {
        (ROWS, register / UNIT)
    }

    #[inline(always)]
    unsafe fn transpose<S: Simd>(s: S, corner: Ends, rows: Axis, columns: Axis) {
        let mut regs = [s.splat_32(0); ROWS];
        for (index, reg) in regs.iter_mut().enumerate() {
            // SAFETY: this is a row of the tile.
            *reg = unsafe { s.load(corner.along(rows, index).from) };
        }
        let regs = zip_all::<S, ROWS, UNIT>(s, regs);
        let column_bytes = ROWS * UNIT;
        let per_block = BLOCK / column_bytes;
        for index in 0..S::BYTES / UNIT {
            let block = index / per_block / ROWS;
            let reg = &raw const regs[index / per_block % ROWS];
            let offset = block * BLOCK + index % per_block * column_bytes;
            let to = corner.along(columns, index).to;
            // SAFETY: these bytes of the register are a column of the tile.
            unsafe { to.copy_from_nonoverlapping(reg.cast::<u8>().add(offset), column_bytes) };
        }
    }
}

/// Covers a volume with tiles, which overlap at its far edges.
///
/// Each column is written from its first row on, so what a tile spoils is written afterwards: by
/// the next tile, or with the margins.
struct Tiled<T>(T);

impl<T: Tile> Kernel<Volume> for Tiled<T> {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, volume: Volume) {
        let (tile_rows, tile_columns) = T::shape(S::BYTES);
        let unit = T::UNIT as isize;
        let rows = Axis {
            len: volume.inner.len - T::MARGIN,
            from: volume.inner.from,
            to: unit,
        };
        let columns = Axis {
            len: volume.outer.len - T::MARGIN,
            from: unit,
            to: volume.outer.to,
        };
        for layer in volume.start.each(volume.layers) {
            for column in Steps::new(0, columns.len, tile_columns) {
                let top = layer.along(columns, column);
                for row in Steps::new(0, rows.len, tile_rows) {
                    // SAFETY: the tile ends within the axes, which leave room for its margins.
                    unsafe { T::transpose(s, top.along(rows, row), rows, columns) };
                }
            }
        }
        if T::MARGIN > 0 {
            // SAFETY: the volume is valid, and longer than the margin both ways.
            unsafe { copy_margins(&volume, T::MARGIN) };
        }
    }
}

/// Copies the last `margin` rows and columns.
///
/// # Safety
/// The volume must be valid, and have that many.
#[inline(never)]
unsafe fn copy_margins(volume: &Volume, margin: usize) {
    let Volume { inner, outer, .. } = *volume;
    let last_rows = Volume {
        start: volume.start.along(inner, inner.len - margin),
        inner: inner.with_len(margin),
        ..*volume
    };
    let last_columns = Volume {
        start: volume.start.along(outer, outer.len - margin),
        outer: outer.with_len(margin),
        ..*volume
    };
    // SAFETY: both are parts of the valid volume.
    unsafe {
        rows::copy(&last_rows, 0);
        rows::copy(&last_columns, 0);
    }
}
