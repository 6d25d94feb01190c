//! Transposes a few rows of the source in registers, and stores each column.

use core::mem::MaybeUninit;

use super::axis::Axis;
use super::volume::Ends;
use crate::simd::{BLOCK, Simd};

/// The rows and the columns of a tile.
type Shape = [usize; 2];

/// A way to transpose a few rows and columns in registers.
pub(super) trait Tile {
    const UNIT: usize;
    /// With registers of one block, and of more.
    const SHAPES: [Shape; 2];
    /// How many units past its edge the tile may read in a row, and spoil in a column.
    const MARGIN: usize = 0;

    /// # Safety
    /// The tile at `corner`, with its margins, must be part of a valid volume with these axes.
    unsafe fn transpose<S: Simd>(s: S, corner: Ends, rows: Axis, columns: Axis);
}

/// Interleaves `N` registers, a power of two, as far as `zip` interleaves two.
///
/// Write a lane's place as the bits of its register's number, then those of its position. A round
/// of zips rotates these by one, so `log2(N)` rounds bring the register's bits to the low end.
#[inline(always)]
fn zip_all<R: Copy, const N: usize>(mut regs: [R; N], zip: impl Fn(R, R) -> [R; 2]) -> [R; N] {
    for _ in 0..N.ilog2() {
        let before = regs;
        for pair in 0..N / 2 {
            [regs[2 * pair], regs[2 * pair + 1]] = zip(before[pair], before[pair + N / 2]);
        }
    }
    regs
}

/// Interleaves `N` registers within each block.
#[inline(always)]
fn zip_in_blocks<S: Simd, const N: usize, const UNIT: usize>(
    s: S,
    regs: [S::Reg; N],
) -> [S::Reg; N] {
    zip_all(
        regs,
        #[inline(always)]
        |a, b| match UNIT {
            3 => s.zip_blocks::<4>(a, b),
            6 => s.zip_blocks::<8>(a, b),
            _ => s.zip_blocks::<UNIT>(a, b),
        },
    )
}

/// `N` rows that each fill a register, as each column then does.
pub(super) struct Square<const UNIT: usize, const N: usize>;

impl<const UNIT: usize, const N: usize> Tile for Square<UNIT, N> {
    const UNIT: usize = UNIT;
    const SHAPES: [Shape; 2] = [[N, N]; 2];

    #[inline(always)]
    unsafe fn transpose<S: Simd>(s: S, corner: Ends, rows: Axis, columns: Axis) {
        assert!(S::BYTES == N * UNIT);
        let mut regs = [s.splat_32(0); N];
        for (index, reg) in regs.iter_mut().enumerate() {
            // SAFETY: this is a row of the tile.
            *reg = unsafe { s.load(corner.along(rows, index).from) };
        }
        let regs = zip_all(
            regs,
            #[inline(always)]
            |a, b| s.interleave::<2, UNIT>([a, b]),
        );
        for (index, &reg) in regs.iter().enumerate() {
            // SAFETY: this is a column of the tile.
            unsafe { s.store(corner.along(columns, index).to, reg) };
        }
    }
}

/// `LANES` rows for each block, of which `COLUMNS` columns are loaded. Each column becomes a
/// register. A unit of 3, 6 or 12 bytes is padded to a lane on the way.
pub(super) struct Tall<const UNIT: usize, const LANES: usize, const COLUMNS: usize>;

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
    const SHAPES: [Shape; 2] = [[LANES, COLUMNS], [2 * LANES, COLUMNS]];
    const MARGIN: usize = (BLOCK - UNIT * LANES).div_ceil(UNIT);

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
        let regs = zip_in_blocks::<S, LANES, UNIT>(s, regs);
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

/// `ROWS` rows of a register each. Zipping them puts the columns one after another.
pub(super) struct Flat<const UNIT: usize, const ROWS: usize>;

impl<const UNIT: usize, const ROWS: usize> Tile for Flat<UNIT, ROWS> {
    const UNIT: usize = UNIT;
    const SHAPES: [Shape; 2] = [[ROWS, BLOCK / UNIT], [ROWS, 2 * BLOCK / UNIT]];

    #[inline(always)]
    unsafe fn transpose<S: Simd>(s: S, corner: Ends, rows: Axis, columns: Axis) {
        let mut regs = [s.splat_32(0); ROWS];
        for (index, reg) in regs.iter_mut().enumerate() {
            // SAFETY: this is a row of the tile.
            *reg = unsafe { s.load(corner.along(rows, index).from) };
        }
        let column_bytes = ROWS * UNIT;
        let is_dense = columns.to == column_bytes as isize;
        let mut buffer = MaybeUninit::<[S::Reg; ROWS]>::uninit();
        let in_order = if is_dense {
            corner.to
        } else {
            buffer.as_mut_ptr().cast()
        };
        for (index, &reg) in zip_in_blocks::<S, ROWS, UNIT>(s, regs).iter().enumerate() {
            // SAFETY: `in_order` has room for the registers: it is the buffer, or the whole tile.
            unsafe {
                let first = in_order.add(index * BLOCK);
                match S::BYTES {
                    BLOCK => s.store(first, reg),
                    _ => s.store_pieces([first, first.add(ROWS * BLOCK)], reg),
                }
            }
        }
        if is_dense {
            return;
        }
        let mut ends = Ends {
            from: in_order,
            to: corner.to,
        };
        for _ in 0..S::BYTES / UNIT {
            // SAFETY: this is a column of the tile, and its bytes in the buffer.
            unsafe { ends.from.copy_to_nonoverlapping(ends.to, column_bytes) };
            ends = ends.offset(column_bytes as isize, columns.to);
        }
    }
}
