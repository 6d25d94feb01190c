//! A sheet's rows and layers, and the loops that suit them.

use crate::abi::code::{Code, Loops};
use crate::abi::frame::Strip;
use crate::abi::interface::{Access, Link};
use crate::dtype::DType;
use crate::isa::Isa;
use crate::plan::cost::PREFETCHING_FROM_BYTES;
use crate::plan::direct::{all_lie_for_vectors, fitting_loops};
use crate::plan::permuted::Span;
use crate::plan::shortcut::{prepares_estimate, repays_varying_estimate};
use crate::plan::width::{self, Traffic};

/// No call of more elements has its operands in the caches. Their count fits 32 bits.
pub(super) const MOST_ELEMENTS: usize = PREFETCHING_FROM_BYTES;
/// Beyond this many elements or rows, a planned way may gain more than planning costs.
pub(crate) const FEW_ELEMENTS: usize = 4096;
const FEW_ROWS: usize = 64;
/// Doing the work on the params of so many rows at once saves less than planning it costs.
const UNPREPARED_ROWS: usize = 256;
/// A shortcut, or work on params that vary, takes calls of its own for each layer.
const FEW_LAYERS: usize = 16;
/// A planned way gains nothing on rows of this length.
const LONG_ROW: usize = 256;
/// The instructions of scalar code that take as long as planning and filling buffers would.
const SCALAR_INSTRUCTIONS: usize = 2400;
/// Those that take as long as the last step of a row does through a buffer.
const SCALAR_TAIL: usize = 20;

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
    /// Whether it is a param with a value for each of the sheet's ragged blocks.
    pub(super) is_ragged: bool,
}

impl Reach {
    pub(super) const ALL: u32 = u32::MAX;

    /// That of a param with one value.
    pub(crate) const SINGLE: Self = Self {
        run: Self::ALL,
        plane: Self::ALL,
        narrow_values: 0,
        dtype: DType::U8,
        is_ragged: false,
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
    /// The length of the blocks that some params have along a row, if the last is short. Else 0.
    pub(crate) ragged_block: u32,
}

/// The lengths of a sheet's dimensions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) columns: usize,
    pub(crate) rows: usize,
    pub(crate) layers: usize,
}

impl Sheet {
    /// Whether the call is one row that a uniform loop takes as it is.
    #[inline(always)]
    pub(crate) fn is_flat(&self) -> bool {
        let is_plain = self.are_adjacent && !self.params_vary && !self.has_narrow_params;
        is_plain && self.columns == self.elements && self.ragged_block == 0
    }

    /// Gives every port the same rows and layers. `None` if it would take a fourth dimension.
    #[inline]
    pub(crate) fn extent(&self, strips: &mut [Strip], reaches: &[Reach]) -> Option<Extent> {
        let mut extent = Extent {
            columns: self.columns,
            rows: 1,
            layers: 1,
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
        (rows * columns == plane).then(|| Extent {
            columns,
            rows,
            layers: quotient(self.elements, plane),
        })
    }

    /// Cuts the rows into their whole blocks and their short last one, each a layer. Returns the
    /// extents of the two kinds, or `None` if the sheet has layers already.
    pub(crate) fn cut_blocks(
        &self,
        extent: Extent,
        strips: &mut [Strip],
        reaches: &[Reach],
    ) -> Option<[Extent; 2]> {
        let size = self.ragged_block as usize;
        if extent.layers > 1 || self.params_vary || self.elements > FEW_ELEMENTS {
            return None;
        }
        for (strip, reach) in strips.iter_mut().zip(reaches) {
            strip.layer = match reach.is_ragged {
                true if reach.run as usize != extent.columns => return None,
                true => strip.channel,
                false => strip.column.wrapping_mul(size as isize),
            };
        }
        let layers = quotient(extent.columns, size);
        let part = |columns, layers| Extent {
            columns,
            layers,
            ..extent
        };
        Some([part(size, layers), part(extent.columns - layers * size, 1)])
    }

    /// The code that takes some inputs as params, if those are constant along the rows and the
    /// rows are whole steps of it. Else `code` itself.
    #[inline]
    pub(crate) fn best_code(
        &self,
        code: &'static Code,
        isa: Isa,
        strips: &[Strip],
    ) -> &'static Code {
        let suits = |other: &&Code| {
            let widest = other.loops_within(isa.vector_bits()).next();
            widest.is_some_and(|loops| self.columns & (loops.step - 1) == 0)
                && all_lie_for_vectors(&other.interface, strips)
        };
        code.for_constant_rows.filter(suits).unwrap_or(code)
    }

    /// The loops to run, unless a planned way would be better.
    #[inline]
    pub(crate) fn choose(
        &self,
        code: &'static Code,
        isa: Isa,
        extent: Extent,
        strips: &[Strip],
    ) -> Option<&'static Loops> {
        let rows = extent.rows * extent.layers;
        let is_few = self.elements <= FEW_ELEMENTS && rows <= FEW_ROWS;
        let isa = if is_few {
            isa
        } else {
            self.isa_for_long_rows(code, isa, extent, strips)?
        };
        let loops = match code.reference() {
            Some(_) => fitting_loops(code, isa, rows, extent.columns),
            None => code.loops(isa.vector_bits()),
        };
        let is_ragged_in_place = self.rereads && extent.columns & (loops.step - 1) != 0;
        if self.are_adjacent && loops.step > 1 && !(is_ragged_in_place && self.params_vary) {
            let is_long = extent.columns >= LONG_ROW;
            let prepares = self.params_vary && loops.prepare.is_some();
            let is_one_call = !code.interface.has_shortcut && !prepares;
            return (extent.layers <= FEW_LAYERS || is_long || is_one_call).then_some(loops);
        }
        let scalar = (rows * extent.columns).saturating_mul(code.interface.scalar_cost as usize);
        code.reference().filter(|_| scalar <= SCALAR_INSTRUCTIONS)
    }

    /// The loops whose permuted one would be better than a planned way, if there are any.
    #[inline(never)]
    pub(crate) fn permuting_loops(
        &self,
        code: &'static Code,
        isa: Isa,
        extent: Extent,
        strips: &[Strip],
    ) -> Option<&'static Loops> {
        let loops = code.loops_within(isa.vector_bits()).next()?;
        let lens = [extent.columns, extent.rows, extent.layers];
        let span = Span::new(&code.interface, loops, lens, &|link| strips[link].strides())?;
        let is_cached = self.elements * code.interface.streamed_bytes < PREFETCHING_FROM_BYTES;
        (is_cached && span.pays(lens, loops)).then_some(loops)
    }

    /// The widest instruction set to run, if the rows are so long and plain that no plan would
    /// be better.
    #[inline(never)]
    fn isa_for_long_rows(
        &self,
        code: &Code,
        isa: Isa,
        extent: Extent,
        strips: &[Strip],
    ) -> Option<Isa> {
        let bytes = self.elements.saturating_mul(code.interface.streamed_bytes);
        let mut links = strips.iter().zip(code.interface.links);
        let repeats =
            |(strip, link): (&Strip, &Link)| link.access == Access::Load && strip.column == 0;
        let params_move = extent.rows > 1 && code.interface.params_move(strips);
        let loops = code.loops(isa.vector_bits());
        let is_prepared = params_move && prepares_estimate(extent.columns);
        let is_varying =
            self.params_vary && repays_varying_estimate(&code.interface, loops, extent.rows);
        let may_estimate = is_varying || (is_prepared && loops.estimate.is_some());
        let may_hoist = code.for_constant_rows.is_some() && links.any(repeats);
        let is_gathered = |link: usize| {
            let row = strips[link].row;
            row != 0 && row != isize::from(code.interface.links[link].bytes)
        };
        let may_prepare = params_move
            && extent.rows > UNPREPARED_ROWS
            && code.interface.gains_by_preparing(is_gathered);
        let store = &strips[code.interface.first_store];
        let has_gaps = store.row != store.column.wrapping_mul(extent.columns as isize);
        // Rows that have the same params may be joined, and share a shortcut.
        let is_one_step = extent.columns == loops.step && !self.rereads && !has_gaps;
        let may_join =
            !params_move && (is_one_step || (code.interface.has_shortcut && !self.params_vary));
        let fills_steps = extent.columns & (loops.step - 1) == 0
            || (self.rereads && has_gaps && ends_in_few_scalars(code, extent.columns));
        let is_long = extent.columns >= LONG_ROW || (fills_steps && !may_prepare && !may_join);
        if may_estimate || may_hoist || !is_long || bytes >= PREFETCHING_FROM_BYTES {
            return None;
        }
        let start_of = |link: usize| {
            let strip = &strips[link];
            let moves_on = strip.column > 0 && (extent.rows == 1 || strip.row != 0);
            moves_on.then(|| strip.ptr.addr())
        };
        let store_pitch = store.row.unsigned_abs();
        let traffic = Traffic {
            elements: self.elements,
            columns: extent.columns,
            store_pitch: if extent.rows > 1 { store_pitch } else { 0 },
            start_of: &start_of,
        };
        Some(width::best_isa(code, isa, &traffic))
    }
}

/// Whether narrower loops leave so little of a row to scalar code that they do better in place than
/// a buffer for its last step would.
fn ends_in_few_scalars(code: &Code, columns: usize) -> bool {
    let narrowest = code.vector_loops().iter().flatten().next_back();
    let step = narrowest.map_or(1, |loops| loops.step);
    let scalars = columns & (step - 1);
    4 * scalars < columns && scalars * code.interface.scalar_cost as usize <= SCALAR_TAIL
}

/// A sheet's lengths fit 32 bits, and such a division is much the quicker on some CPUs.
#[inline(always)]
fn quotient(dividend: usize, divisor: usize) -> usize {
    (dividend as u32 / divisor as u32) as usize
}
