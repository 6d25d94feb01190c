//! Turns a frame's lines into the steps that a permuted loop takes.

use core::mem::MaybeUninit;

use super::bits;
use crate::abi::frame::{Frame, Strip};
use crate::abi::interface::Interface;
use crate::abi::permuted::{PERMUTED_LOOP_LINKS, Permute, PermutedLoop, is_permuted};
use crate::plan::permuted::Span;
use crate::simd::WORD;

/// The steps that a permuted loop takes along each line of a frame.
pub(super) struct Steps<'a> {
    pub(super) interface: &'a Interface,
    pub(super) permuted: PermutedLoop,
    /// The elements in one.
    pub(super) step: usize,
    pub(super) span: Span,
    /// The whole spans in a line.
    pub(super) count: usize,
    /// The indices from the last of those to one more that ends the line, or 0.
    pub(super) to_last: usize,
    /// How far ahead results are fetched, or 0.
    pub(super) spans_ahead: usize,
}

impl Steps<'_> {
    /// # Safety
    /// As for [`super::run`], with a span of one phase that suits the frame, and room for its strips in
    /// `spare`.
    #[inline(always)]
    pub(super) unsafe fn run(&self, frame: &Frame, spare: &mut [Strip]) {
        let Self {
            interface, span, ..
        } = *self;
        let mut permutes = [MaybeUninit::uninit(); PERMUTED_LOOP_LINKS];
        let mut words = [None; PERMUTED_LOOP_LINKS];
        for (link, strip) in frame.strips.iter().enumerate() {
            if is_permuted(interface, link) {
                let distances = span.distances(strip.strides());
                let bytes = interface.links[link].bytes.into();
                let permute = bits::permute(&distances, bytes, self.register_bytes());
                // SAFETY: the window is values of the link.
                words[link] = unsafe { pad_window(permutes[link].write(permute), strip.ptr) };
            }
        }
        let lens = [frame.columns, frame.rows, frame.layers];
        let outer_len = |dim: usize| lens.get(span.dim + dim).copied().unwrap_or(1);
        for outermost in 0..outer_len(2) {
            for ((own, strip), word) in spare.iter_mut().zip(frame.strips).zip(&mut words) {
                *own = self.strip(strip.at_layer(outermost), self.to_last);
                if let Some(word) = word {
                    own.ptr = word.as_mut_ptr();
                }
            }
            let stepped = Frame {
                layers: outer_len(1),
                ..Frame::new(self.count, self.step, spare)
            };
            // SAFETY: each row is one step of the frame, in which each link is adjacent values, or
            // windows of its values alone, or a word that does not move.
            unsafe { (self.permuted)(&stepped, &permutes) };
        }
    }

    pub(super) fn register_bytes(&self) -> usize {
        self.step * self.interface.unit
    }

    /// A strip as the loop takes it, with a row for each span and a last one `to_last` indices on.
    #[inline(always)]
    pub(super) fn strip(&self, strip: Strip, to_last: usize) -> Strip {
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

/// A copy of a window of one or two bytes, in the whole word that the loop loads. The permute is then
/// for that. `None` if the window is longer.
///
/// # Safety
/// The window is readable, given the step's `first` value.
#[inline(always)]
unsafe fn pad_window(permute: &mut Permute, first: *const u8) -> Option<[u8; WORD]> {
    if permute.mask[WORD - 1] != 0 {
        return None;
    }
    let window = first.wrapping_offset(permute.first_window);
    let last = usize::from(permute.mask[1] != 0);
    permute.mask[..WORD].fill(u8::MAX);
    permute.first_window = 0;
    // SAFETY: these are the window's first and last bytes.
    Some(unsafe { [window.read(), window.add(last).read(), 0, 0] })
}
