//! Runs a frame of short or reversed rows by a program's [permuted loop](crate::abi::permuted).

mod bits;
mod phases;
mod steps;

use self::steps::Steps;
use crate::abi::code::Loops;
use crate::abi::frame::{Frame, Loop, Strip, near_ahead};
use crate::abi::interface::Interface;
use crate::abi::permuted::PERMUTED_LOOP_LINKS;
use crate::plan::permuted::Span;

/// Results are fetched this far ahead, on CPUs whose stores wait for their lines.
const SPANS_AHEAD: usize = 3;

/// Runs the whole steps by the permuted loop of `loops`. One more ends each line, and overlaps the
/// step before it. If the frame `rereads` an output, the `scalar` loop does that.
///
/// # Safety
/// The frame is valid for the scalar loop, and the CPU has the instruction set of `loops`.
/// Unless `rereads`, no output is also read.
#[inline(never)]
pub(super) unsafe fn run(
    interface: &Interface,
    loops: &Loops,
    scalar: Loop,
    rereads: bool,
    frame: &Frame,
) {
    let mut lens = [frame.columns, frame.rows, frame.layers];
    let span = Span::new(interface, loops, lens, &|link| frame.strips[link].strides());
    let (Some(span), Some(permuted)) = (span, loops.permuted) else {
        // SAFETY: the frame is valid for this loop.
        return unsafe { scalar(frame) };
    };
    let len = lens[span.dim];
    let left_over = len & (span.indices - 1);
    let steps = Steps {
        interface,
        permuted,
        step: loops.step,
        span,
        count: len >> span.indices.trailing_zeros(),
        to_last: if rereads { 0 } else { left_over },
        spans_ahead: if rereads || near_ahead() == 0 {
            0
        } else {
            SPANS_AHEAD
        },
    };
    let spare = &mut [frame.strips[0]; PERMUTED_LOOP_LINKS][..frame.strips.len()];
    // SAFETY: the span was found to suit the frame. Steps overlap only if no output is read.
    unsafe {
        match span.phases {
            1 => steps.run(frame, spare),
            _ => phases::run(&steps, frame, spare),
        }
    }

    if left_over == 0 || !rereads {
        return;
    }
    for (own, strip) in spare.iter_mut().zip(frame.strips) {
        let distance = strip.strides()[span.dim].wrapping_mul((len - left_over) as isize);
        let ptr = strip.ptr.wrapping_offset(distance);
        *own = Strip { ptr, ..*strip };
    }
    lens[span.dim] = left_over;
    let [columns, rows, layers] = lens;
    let rest = Frame {
        layers,
        ..Frame::new(rows, columns, spare)
    };
    // SAFETY: this is the part of the frame that no step took.
    unsafe { scalar(&rest) };
}
