//! Runs the map of a sheet.

use super::blocks;
use super::params::{buffer_bytes, widen_params};
use super::work::Work;
use crate::abi::code::Code;
use crate::abi::frame::Strip;
use crate::exec::scratch::Scratch;
use crate::isa::Isa;
use crate::plan::sheet::{Reach, Sheet};

/// Runs the call, unless a planned way would be better. Then does nothing, and returns `None`.
///
/// # Safety
/// The CPU has `isa`. The sheet, and the places in the two slices, are those of checked operands.
type Way = unsafe fn(&'static Code, Isa, &Sheet, &mut [Strip], &[Reach]) -> Option<()>;

/// The way to run this sheet. Where a call's types settle that, the others are not linked.
#[inline(always)]
pub(super) fn way_for(sheet: &Sheet) -> Way {
    if sheet.block != 0 {
        blocks::run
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
/// As for a [`Way`], with no blocks along its rows.
#[inline(never)]
unsafe fn run_with_buffers(
    code: &'static Code,
    isa: Isa,
    sheet: &Sheet,
    strips: &mut [Strip],
    reaches: &[Reach],
) -> Option<()> {
    let work = Work::whole(code, isa, sheet, strips, reaches)?;
    // SAFETY: the strips now hold the rows, and lie as the chosen loops need, but for their params.
    Scratch::first(buffer_bytes(sheet), |scratch| unsafe {
        widen_params(isa, strips, reaches, scratch)?;
        if sheet.params_vary && work.direct.loops.step > 1 {
            return work.run_varying(strips, scratch);
        }
        work.run_uniform(strips);
        work.run_last_rows(strips);
        Some(())
    })
}
