//! A sheet's rows and layers.

use crate::abi::frame::Strip;
use crate::abi::interface::Interface;
use crate::dtype::DType;
use crate::plan::cost::PREFETCHING_FROM_BYTES;
use crate::plan::regions::SHORTEST_WORTH_A_CUT;
use crate::simd::FIRST_LEVEL_BYTES;

/// More ports than these are rare, and would only make every call's frame larger.
pub(crate) const MOST_PORTS: usize = 14;
/// No call of more elements has its operands in the caches. Their count fits 32 bits.
pub(super) const MOST_ELEMENTS: usize = PREFETCHING_FROM_BYTES;
/// Beyond this many elements or rows, a planned way may gain more than planning costs.
pub(crate) const FEW_ELEMENTS: usize = 4096;
const FEW_ROWS: usize = 64;
/// A row of this length fills the steps of a wide loop, so that the count of rows does not matter.
const FULL_ROW: usize = 32;
/// A call of a loop takes about as long to start as so many short rows take to run.
const LEAST_BAND: usize = 8;
/// A layer whose blocks take calls of their own has enough elements to repay those.
const LEAST_LAYER: usize = 1024;
/// A slim loop is quicker than a buffer of params on blocks of this length.
const SHORTEST_SLIM_BLOCK: usize = 8;

/// The rest of a port's place, besides its strip.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// The elements of a row of the strip, or [`Self::ALL`].
    pub(super) run: u32,
    /// The elements of all the rows of one of its layers, or [`Self::ALL`].
    pub(super) plane: u32,
    /// The count of a param's adjacent values if they have yet to be widened, and else 0.
    pub(crate) narrow_values: u32,
    pub(crate) dtype: DType,
    /// Whether it is a param with a value for each of the blocks along the sheet's rows.
    pub(super) has_blocks: bool,
}

impl Reach {
    pub(super) const ALL: u32 = u32::MAX;

    /// That of a param with one value.
    pub(crate) const SINGLE: Self = Self {
        run: Self::ALL,
        plane: Self::ALL,
        narrow_values: 0,
        dtype: DType::U8,
        has_blocks: false,
    };
}

/// The shape of a call, as far as its operands have been added.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sheet {
    pub(crate) elements: usize,
    /// The shortest run of any port, or the length of a group if that is less.
    pub(crate) columns: usize,
    /// Whether an output is read too, so that no element may be computed twice.
    pub(crate) rereads: bool,
    /// Whether every port's columns lie as vector loops need.
    pub(crate) are_adjacent: bool,
    pub(crate) params_vary: bool,
    pub(crate) has_narrow_params: bool,
    /// The length of the blocks that some params have along a row, unless those are rows. Else 0.
    pub(crate) block: u32,
}

/// The lengths of a sheet's dimensions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) columns: usize,
    pub(crate) rows: usize,
    pub(crate) layers: usize,
    /// The rows of a short layer that follows the others, or 0.
    pub(crate) last_rows: usize,
}

impl Extent {
    /// The rows of each layer.
    #[inline]
    pub(crate) fn heights(&self) -> impl Iterator<Item = usize> {
        core::iter::repeat_n(self.rows, self.layers).chain([self.last_rows])
    }

    /// How many rows stay in the first-level cache together, or are a band that is worth a call.
    #[inline]
    pub(crate) fn cached_rows(&self, interface: &Interface) -> usize {
        let row_bytes = self.columns.saturating_mul(interface.streamed_bytes);
        if row_bytes.saturating_mul(self.rows) <= FIRST_LEVEL_BYTES {
            return self.rows;
        }
        (FIRST_LEVEL_BYTES / row_bytes).max(LEAST_BAND)
    }
}

impl Sheet {
    /// Whether the call is one row that a uniform loop takes as it is.
    #[inline(always)]
    pub(crate) fn is_flat(&self) -> bool {
        let is_plain = self.are_adjacent && !self.params_vary && !self.has_narrow_params;
        is_plain && self.columns == self.elements && self.block == 0
    }

    /// Whether no way of running it could gain as much as planning costs.
    #[inline(always)]
    pub(crate) fn is_small(&self, extent: Extent) -> bool {
        let has_few_rows = extent.rows * extent.layers <= FEW_ROWS;
        self.elements <= FEW_ELEMENTS && (has_few_rows || extent.columns >= FULL_ROW)
    }

    /// Gives every port the same rows and layers. `None` if it would take a fourth dimension.
    #[inline]
    pub(crate) fn extent(&self, strips: &mut [Strip], reaches: &[Reach]) -> Option<Extent> {
        let mut extent = Extent {
            columns: self.columns,
            rows: 1,
            layers: 1,
            last_rows: 0,
        };
        if self.columns == self.elements {
            return Some(extent);
        }
        let mut has_layers = false;
        for (strip, reach) in strips.iter_mut().zip(reaches) {
            if reach.run == Reach::ALL {
                strip.row = strip.column.wrapping_mul(self.columns as isize);
            } else if reach.run as usize != self.columns || reach.plane != Reach::ALL {
                has_layers = true;
            }
        }
        if has_layers {
            return self.layered_extent(strips, reaches);
        }
        extent.rows = quotient(self.elements, self.columns);
        Some(extent)
    }

    #[inline(never)]
    fn layered_extent(&self, strips: &mut [Strip], reaches: &[Reach]) -> Option<Extent> {
        let columns = self.columns;
        let mut plane = self.elements;
        for reach in reaches {
            let is_row = reach.run as usize == columns;
            plane = plane.min(if is_row { reach.plane } else { reach.run } as usize);
        }
        let rows = quotient(plane, columns);
        for (strip, reach) in strips.iter_mut().zip(reaches) {
            let is_row = reach.run as usize == columns;
            strip.layer = match (reach.run, reach.plane) {
                (Reach::ALL, _) => strip.column.wrapping_mul(plane as isize),
                (_, Reach::ALL) if is_row => strip.row.wrapping_mul(rows as isize),
                (_, own) if is_row && own as usize == plane => strip.layer,
                (run, Reach::ALL) if run as usize == plane => {
                    let row = strip.column.wrapping_mul(columns as isize);
                    core::mem::replace(&mut strip.row, row)
                }
                _ => return None,
            };
        }
        // Blocks of two sizes need not nest.
        if rows * columns != plane {
            return None;
        }
        let layers = quotient(self.elements, plane);
        Some(Extent {
            columns,
            rows,
            layers,
            last_rows: quotient(self.elements - layers * plane, columns),
        })
    }

    /// Makes each block of a row a layer. Returns the extent of the whole blocks in one of the
    /// sheet's layers, and the columns that are left. `None` if a plan would take them better.
    pub(crate) fn cut_blocks(
        &self,
        extent: Extent,
        has_slim_loop: bool,
        strips: &mut [Strip],
        reaches: &[Reach],
    ) -> Option<(Extent, usize)> {
        let size = self.block as usize;
        let is_one_layer = extent.rows * extent.columns == self.elements;
        let has_long_layers = is_one_layer || extent.rows * extent.columns >= LEAST_LAYER;
        let shortest = match has_slim_loop {
            true => SHORTEST_SLIM_BLOCK,
            false => SHORTEST_WORTH_A_CUT,
        };
        let is_worth_cutting = size >= shortest && has_long_layers;
        let is_small = is_one_layer && self.elements <= FEW_ELEMENTS;
        if self.params_vary || !(is_worth_cutting || is_small) {
            return None;
        }
        for (strip, reach) in strips.iter_mut().zip(reaches) {
            strip.layer = match reach.has_blocks {
                true if reach.run as usize != extent.columns => return None,
                true => strip.channel,
                false => strip.column.wrapping_mul(size as isize),
            };
        }
        let whole = Extent {
            columns: size,
            rows: extent.rows,
            layers: quotient(extent.columns, size),
            last_rows: 0,
        };
        Some((whole, extent.columns - whole.layers * size))
    }
}

/// A sheet's lengths fit 32 bits, and such a division is much the quicker on some CPUs.
#[inline(always)]
fn quotient(dividend: usize, divisor: usize) -> usize {
    (dividend as u32 / divisor as u32) as usize
}
