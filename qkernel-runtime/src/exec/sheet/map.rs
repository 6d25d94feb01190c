//! Runs the map of a sheet.

use crate::abi::code::{Code, Loops};
use crate::abi::frame::{Frame, Hoisted, Strip};
use crate::abi::interface::Access;
use crate::exec::direct::Direct;
use crate::exec::runner::ALIGN_FROM_ELEMENTS;
use crate::exec::scratch::Scratch;
use crate::isa::Isa;
use crate::moves;
use crate::plan::sheet::{Extent, FEW_ELEMENTS, Reach, Sheet};
use crate::simd::CACHE_LINE;

/// Enough for a few params that vary along rows of 64.
const BUFFER_BYTES: usize = 3 << 10;
/// The same for rows of 1,024, in a call that is long enough not to notice taking the stack.
const LONG_BUFFER_BYTES: usize = 16 << 10;

/// Runs the call, unless a planned way would be better. Then does nothing, and returns `None`.
///
/// # Safety
/// The CPU has `isa`. The sheet, and the places in the two slices, are those of checked operands.
type Way = unsafe fn(&'static Code, Isa, &Sheet, &mut [Strip], &[Reach]) -> Option<()>;

/// The way to run this sheet. Where a call's types settle that, the others are not linked.
#[inline(always)]
pub(super) fn way_for(sheet: &Sheet) -> Way {
    if sheet.ragged_block != 0 {
        run_ragged_blocks
    } else if sheet.has_narrow_params || sheet.params_vary {
        run_with_buffers
    } else {
        run_as_it_lies
    }
}

/// # Safety
/// As for a [`Way`], with params that are wide, and constant along a row.
#[inline(never)]
unsafe fn run_as_it_lies(
    code: &'static Code,
    isa: Isa,
    sheet: &Sheet,
    strips: &mut [Strip],
    reaches: &[Reach],
) -> Option<()> {
    let work = Work::whole(code, isa, sheet, strips, reaches)?;
    // SAFETY: the strips now hold the rows, and lie as the chosen loops need.
    unsafe { work.run_uniform(strips) };
    Some(())
}

/// # Safety
/// As for a [`Way`], with no ragged blocks.
#[inline(never)]
unsafe fn run_with_buffers(
    code: &'static Code,
    isa: Isa,
    sheet: &Sheet,
    strips: &mut [Strip],
    reaches: &[Reach],
) -> Option<()> {
    let work = Work::whole(code, isa, sheet, strips, reaches)?;
    let bytes = match sheet.elements {
        ..=FEW_ELEMENTS => BUFFER_BYTES,
        _ => LONG_BUFFER_BYTES,
    };
    // SAFETY: the strips now hold the rows, and lie as the chosen loops need, but for their params.
    Scratch::first(bytes, |scratch| unsafe {
        widen_params(isa, strips, work.reaches, scratch)?;
        if sheet.params_vary && work.direct.loops.step > 1 {
            return work.run_varying(strips, scratch);
        }
        work.run_uniform(strips);
        Some(())
    })
}

/// Runs the whole blocks of the rows, and then the short ones.
///
/// # Safety
/// As for a [`Way`], with a sheet that has ragged blocks.
#[inline(never)]
unsafe fn run_ragged_blocks(
    code: &'static Code,
    isa: Isa,
    sheet: &Sheet,
    strips: &mut [Strip],
    reaches: &[Reach],
) -> Option<()> {
    let extent = sheet.extent(strips, reaches)?;
    let [whole, short] = sheet.cut_blocks(extent, strips, reaches)?;
    let whole = Work::new(code, isa, sheet, whole, strips, reaches)?;
    let short = Work::new(code, isa, sheet, short, strips, reaches)?;
    // SAFETY: the params are constant along a block, and the short ones follow the last whole layer.
    Scratch::first(BUFFER_BYTES, |scratch| unsafe {
        widen_params(isa, strips, reaches, scratch)?;
        whole.run_uniform(strips);
        move_by_layers(strips, whole.direct.layers);
        short.run_uniform(strips);
        Some(())
    })
}

#[inline(always)]
fn move_by_layers(strips: &mut [Strip], layers: usize) {
    for strip in strips {
        strip.ptr = strip.at_layer(layers).ptr;
    }
}

#[inline(always)]
fn try_take(scratch: &mut Scratch, bytes: usize) -> Option<*mut u8> {
    (bytes + CACHE_LINE <= scratch.free_bytes()).then(|| scratch.take(bytes))
}

/// Points the strips of narrow params at widened copies. `None` if those do not fit.
///
/// # Safety
/// The CPU has `isa`, and the places are those of checked operands.
#[inline]
pub(super) unsafe fn widen_params(
    isa: Isa,
    strips: &mut [Strip],
    reaches: &[Reach],
    scratch: &mut Scratch,
) -> Option<()> {
    for (strip, reach) in strips.iter_mut().zip(reaches) {
        if reach.narrow_values > 0 {
            let count = reach.narrow_values as usize;
            let widened = try_take(scratch, count * size_of::<u32>())?;
            // SAFETY: the param has this many adjacent values, and so has the buffer.
            unsafe { moves::widen(isa, reach.dtype, strip.ptr, widened, count) };
            strip.ptr = widened;
        }
    }
    Some(())
}

/// A sheet, and the loops that were chosen for it.
struct Work<'a> {
    direct: Direct,
    /// The loops whose permuted one stands in for the scalar loop of `direct`.
    permuting: Option<&'static Loops>,
    isa: Isa,
    reaches: &'a [Reach],
}

impl<'a> Work<'a> {
    /// All of a sheet, with the code that suits it best.
    #[inline(always)]
    fn whole(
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
    fn new(
        code: &'static Code,
        isa: Isa,
        sheet: &Sheet,
        extent: Extent,
        strips: &[Strip],
        reaches: &'a [Reach],
    ) -> Option<Self> {
        let mut permuting = None;
        let loops = sheet.choose(code, isa, extent, strips).or_else(|| {
            permuting = sheet.permuting_loops(code, isa, extent, strips);
            permuting.and(code.reference())
        })?;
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
            permuting,
            isa,
            reaches,
        })
    }

    /// # Safety
    /// The strips are valid for the uniform loop.
    #[inline(always)]
    unsafe fn run_uniform(&self, strips: &mut [Strip]) {
        let dtype_of = |port: usize| self.reaches[port].dtype;
        // SAFETY: this function's preconditions are those of the others.
        unsafe {
            match self.permuting {
                None => self.direct.run(strips, &dtype_of),
                Some(loops) => self.direct.run_permuted(loops, strips),
            }
        }
    }

    /// Lays the params out for the varying loop, and runs it. Gives up, before any output is
    /// written, if they differ from row to row too, or do not fit.
    ///
    /// # Safety
    /// The strips are valid for that loop but for single params, and its columns are whole steps
    /// of an output that is read.
    #[inline(always)]
    unsafe fn run_varying(&self, strips: &mut [Strip], scratch: &mut Scratch) -> Option<()> {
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
        let mut layers_left = layers;
        while layers_left > 0 {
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
            move_by_layers(strips, together);
            layers_left -= together;
        }
        Some(())
    }
}
