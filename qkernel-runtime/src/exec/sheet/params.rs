//! The buffers of a sheet's params.

use crate::abi::frame::Strip;
use crate::exec::scratch::Scratch;
use crate::isa::Isa;
use crate::moves;
use crate::plan::sheet::{FEW_ELEMENTS, Reach, Sheet};
use crate::simd::CACHE_LINE;

/// Enough for a few params that vary along rows of 64.
const BUFFER_BYTES: usize = 3 << 10;
/// The same for rows of 1,024, in a call that is long enough not to notice taking the stack.
const LONG_BUFFER_BYTES: usize = 16 << 10;

#[inline(always)]
pub(super) fn buffer_bytes(sheet: &Sheet) -> usize {
    match sheet.elements {
        ..=FEW_ELEMENTS => BUFFER_BYTES,
        _ => LONG_BUFFER_BYTES,
    }
}

#[inline(always)]
pub(super) fn try_take(scratch: &mut Scratch, bytes: usize) -> Option<*mut u8> {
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
