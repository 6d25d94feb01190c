//! Runs the layers of a sheet by the loops that suit them.

use super::params::try_take;
use crate::abi::code::Code;
use crate::abi::frame::{Frame, Hoisted, Strip, move_by};
use crate::abi::interface::Access;
use crate::exec::direct::Direct;
use crate::exec::runner::ALIGN_FROM_ELEMENTS;
use crate::exec::scratch::Scratch;
use crate::isa::Isa;
use crate::moves;
use crate::plan::sheet::{Choice, Extent, Reach, Sheet};

/// A sheet, and the loops that were chosen for it.
pub(super) struct Work<'a> {
    pub(super) direct: Direct,
    /// A loop for short rows stands in for the scalar loop of `direct`.
    pub(super) choice: Choice,
    /// As for an [`Extent`]. Only a loop for params that vary has any.
    last_rows: usize,
    isa: Isa,
    reaches: &'a [Reach],
}

impl<'a> Work<'a> {
    /// All of a sheet, with the code that suits it best.
    #[inline(always)]
    pub(super) fn whole(
        code: &'static Code,
        isa: Isa,
        sheet: &Sheet,
        strips: &mut [Strip],
        reaches: &'a [Reach],
    ) -> Option<Self> {
        let extent = sheet.extent(strips, reaches)?;
        let code = sheet.best_code(code, isa, strips);
        Self::new(code, isa, sheet, extent, strips, reaches)
    }

    /// `None` if a planned way would be better.
    #[inline(always)]
    pub(super) fn new(
        code: &'static Code,
        isa: Isa,
        sheet: &Sheet,
        extent: Extent,
        strips: &[Strip],
        reaches: &'a [Reach],
    ) -> Option<Self> {
        let choice = sheet.choose(code, isa, extent, strips)?;
        let loops = match choice {
            Choice::Rows(loops) => loops,
            Choice::Permuted(_) | Choice::Slim(_) => code.reference()?,
        };
        let is_vector = loops.step > 1 || matches!(choice, Choice::Slim(_));
        if extent.last_rows > 0 && !(is_vector && sheet.params_vary) {
            return None;
        }
        let direct = Direct {
            code,
            loops,
            layers: extent.layers,
            rows: extent.rows,
            columns: extent.columns,
            rereads: sheet.rereads,
            prefetching: false,
            streaming: false,
        };
        Some(Self {
            direct,
            choice,
            last_rows: extent.last_rows,
            isa,
            reaches,
        })
    }

    /// The same loops, on one layer of so many `columns`.
    #[inline(always)]
    pub(super) fn one_layer(&self, columns: usize) -> Self {
        let direct = Direct {
            layers: 1,
            columns,
            ..self.direct
        };
        Self { direct, ..*self }
    }

    /// # Safety
    /// The strips are valid for the uniform loop.
    #[inline(always)]
    pub(super) unsafe fn run_uniform(&self, strips: &mut [Strip]) {
        let dtype_of = |port: usize| self.reaches[port].dtype;
        // SAFETY: this function's preconditions are those of the others.
        unsafe {
            match self.choice {
                Choice::Rows(_) => self.direct.run(strips, &dtype_of),
                Choice::Permuted(loops) => self.direct.run_permuted(loops, strips),
                Choice::Slim(slim) => self.direct.run_slim(slim, strips),
            }
        }
    }

    /// Runs the short layer that follows the others, if there is one.
    ///
    /// # Safety
    /// As for [`Self::run_uniform`], with a slim loop if there is such a layer.
    #[inline(always)]
    pub(super) unsafe fn run_last_rows(&self, strips: &mut [Strip]) {
        if let (Choice::Slim(slim), rows @ 1..) = (self.choice, self.last_rows) {
            move_by(strips, [0, 0, self.direct.layers as isize]);
            // SAFETY: the strips have been moved to that layer.
            unsafe { (slim.run)(&Frame::new(rows, self.direct.columns, strips)) };
        }
    }

    /// Runs all layers of a row before the next row.
    ///
    /// # Safety
    /// As for [`Self::run_uniform`], with the usual loops.
    #[inline(never)]
    pub(super) unsafe fn run_row_by_row(&self, strips: &mut [Strip]) {
        let direct = Direct {
            layers: self.direct.rows,
            rows: self.direct.layers,
            ..self.direct
        };
        swap_rows_and_layers(strips);
        // SAFETY: these are the same elements, in another order.
        unsafe { direct.run(strips, &|port| self.reaches[port].dtype) };
        swap_rows_and_layers(strips);
    }

    /// Runs from so many `layers` on, and `overlap` columns back.
    ///
    /// # Safety
    /// The strips, once they are moved there, are valid for the uniform loop.
    #[inline(always)]
    pub(super) unsafe fn run_after(&self, layers: usize, overlap: usize, strips: &mut [Strip]) {
        move_by(strips, [-(overlap as isize), 0, layers as isize]);
        // SAFETY: the strips have been moved.
        unsafe { self.run_uniform(strips) };
        move_by(strips, [overlap as isize, 0, -(layers as isize)]);
    }

    /// Lays the params out for the varying loop, and runs it. Gives up, before any output is
    /// written, if they differ from row to row too, or do not fit.
    ///
    /// # Safety
    /// The strips are valid for that loop but for single params, and its columns are whole steps
    /// of an output that is read.
    #[inline(always)]
    pub(super) unsafe fn run_varying(
        &self,
        strips: &mut [Strip],
        scratch: &mut Scratch,
    ) -> Option<()> {
        let Direct {
            code,
            loops,
            layers,
            rows,
            columns,
            ..
        } = self.direct;
        let interface = &code.interface;
        let varying = loops.varying?;
        let mut params_have_layers = false;
        for (strip, link) in strips.iter_mut().zip(interface.links) {
            if link.access != Access::Param {
                continue;
            }
            if strip.row != 0 || (strip.column == 0 && strip.layer != 0) {
                return None;
            }
            params_have_layers |= strip.layer != 0;
            if strip.column == 0 {
                let bytes = usize::from(link.bytes);
                let copies = try_take(scratch, loops.step * bytes)?;
                // SAFETY: the param is one widened value, and the buffer holds a step of them.
                unsafe { moves::fill(self.isa, bytes, strip.ptr, copies, loops.step) };
                strip.ptr = copies;
            }
        }
        let mut hoisted = Hoisted::NONE;
        if loops.prepare.is_some() {
            hoisted.spacing = columns * interface.widest_hoisted();
            hoisted.ptr = try_take(scratch, hoisted.spacing * interface.hoisted.len())?;
        }
        let prepares_each_layer = params_have_layers && loops.prepare.is_some();
        let together = if prepares_each_layer { 1 } else { layers };
        let mut layers_left = layers + usize::from(self.last_rows > 0);
        while layers_left > 0 {
            let is_short = layers_left == 1 && self.last_rows > 0;
            let (together, rows) = match is_short {
                true => (1, self.last_rows),
                false => (together, rows),
            };
            let frame = Frame {
                layers: together,
                hoisted,
                ..Frame::new(rows, columns, strips)
            };
            // SAFETY: each param is a row, or a step of copies. Those that are prepared are the
            // same for all rows of the frame, so the buffer holds one row of each hoisted value.
            unsafe {
                if let Some(prepare) = loops.prepare {
                    prepare(&Frame { rows: 1, ..frame });
                }
                if rows * columns < ALIGN_FROM_ELEMENTS {
                    varying(&frame);
                } else {
                    self.direct.run_varying(&frame);
                }
            }
            move_by(strips, [0, 0, together as isize]);
            layers_left -= together;
        }
        Some(())
    }
}

fn swap_rows_and_layers(strips: &mut [Strip]) {
    for strip in strips {
        core::mem::swap(&mut strip.row, &mut strip.layer);
    }
}
