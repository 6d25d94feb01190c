//! Runs a frame of short or reversed rows by a program's [permuted loop](crate::abi::permuted).

mod bits;
mod phases;

use core::mem::MaybeUninit;

use crate::abi::code::Loops;
use crate::abi::frame::{Frame, Loop, Strip, near_ahead};
use crate::abi::interface::Interface;
use crate::abi::permuted::{PERMUTED_LOOP_LINKS, PermutedLoop, is_permuted};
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

/// The steps that a permuted loop takes along each line of a frame.
struct Steps<'a> {
    interface: &'a Interface,
    permuted: PermutedLoop,
    /// The elements in one.
    step: usize,
    span: Span,
    /// The whole spans in a line.
    count: usize,
    /// The indices from the last of those to one more that ends the line, or 0.
    to_last: usize,
    /// How far ahead results are fetched, or 0.
    spans_ahead: usize,
}

impl Steps<'_> {
    /// # Safety
    /// As for [`run`], with a span of one phase that suits the frame, and room for its strips in
    /// `spare`.
    #[inline(always)]
    unsafe fn run(&self, frame: &Frame, spare: &mut [Strip]) {
        let Self {
            interface, span, ..
        } = *self;
        let mut permutes = [MaybeUninit::uninit(); PERMUTED_LOOP_LINKS];
        for (link, strip) in frame.strips.iter().enumerate() {
            if is_permuted(interface, link) {
                let distances = span.distances(strip.strides());
                let bytes = interface.links[link].bytes.into();
                permutes[link].write(bits::permute(&distances, bytes, self.register_bytes()));
            }
        }
        let lens = [frame.columns, frame.rows, frame.layers];
        let outer_len = |dim: usize| lens.get(span.dim + dim).copied().unwrap_or(1);
        for outermost in 0..outer_len(2) {
            for (own, strip) in spare.iter_mut().zip(frame.strips) {
                *own = self.strip(strip.at_layer(outermost), self.to_last);
            }
            let stepped = Frame {
                layers: outer_len(1),
                ..Frame::new(self.count, self.step, spare)
            };
            // SAFETY: each row is one step of the frame, in which each link is adjacent values, or
            // windows of its values alone.
            unsafe { (self.permuted)(&stepped, &permutes) };
        }
    }

    fn register_bytes(&self) -> usize {
        self.step * self.interface.unit
    }

    /// A strip as the loop takes it, with a row for each span and a last one `to_last` indices on.
    #[inline(always)]
    fn strip(&self, strip: Strip, to_last: usize) -> Strip {
        let Span { dim, indices, .. } = self.span;
        let strides = strip.strides();
        Strip {
            column: strides[dim].wrapping_mul(to_last as isize),
            row: strides[dim].wrapping_mul(indices as isize),
            layer: strides.get(dim + 1).copied().unwrap_or(0),
            ahead: strides[dim].wrapping_mul((indices * self.spans_ahead) as isize),
            ..strip
        }
    }
}
