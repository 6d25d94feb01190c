//! What holds for every part of a call.

use crate::abi::frame::{FAR_AHEAD, near_ahead};
use crate::abi::routine::Body;
use crate::error::Error;
use crate::isa::Isa;
use crate::moves::Mover;
use crate::operand::argument::Argument;
use crate::options::{Options, Strategy};
use crate::plan::bind::Operands;
use crate::plan::cost::PREFETCHING_FROM_BYTES;
use crate::plan::load::Load;
use crate::plan::space::Space;
use crate::simd::{Simd, VectorTask, dispatch};
use crate::threads::Crew;

/// No element has more bytes in all of its ports, so fewer elements than this are never large.
const ALWAYS_SMALL: usize = PREFETCHING_FROM_BYTES / (32 * 32 * 8);

#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    /// The CPU has it.
    pub(super) isa: Isa,
    pub(super) threads: Crew<'a>,
    pub(super) mover: &'static Mover,
    /// How many pieces to share the work among.
    pub(super) pieces: usize,
    /// Whether the operands are too large for the caches.
    pub(super) large: bool,
    /// Whether outputs are stored past the caches, where they are aligned for it.
    pub(super) streaming: bool,
    /// Whether a map over one long row fetches its loads ahead, as any other large map does.
    pub(super) prefetches_one_row: bool,
    /// Whether an earlier pass has brought the inputs into the cache, so that a large map fetches
    /// those of the next tile.
    pub(super) revisits: bool,
    pub(super) forced: Option<Strategy>,
}

impl<'a> Job<'a> {
    /// A job that is small and runs on the calling thread.
    #[inline]
    pub(super) fn new(options: &Options<'a>, mover: &'static Mover) -> Result<Self, Error> {
        Ok(Self {
            threads: options.threads,
            forced: options.forced,
            ..Self::small(options.widest_isa()?, mover)
        })
    }

    /// A job with no options but `isa`, which the CPU has.
    #[inline]
    pub(super) fn small(isa: Isa, mover: &'static Mover) -> Self {
        Self {
            isa,
            threads: Crew::CALLER,
            mover,
            pieces: 1,
            large: false,
            streaming: false,
            prefetches_one_row: false,
            revisits: false,
            forced: None,
        }
    }

    /// Fits the job to the work.
    #[inline]
    pub(super) fn size(&mut self, body: &Body, operands: &Operands, space: &Space) {
        let is_plain = self.threads.is_caller() && self.forced.is_none();
        if !is_plain || space.elements() >= ALWAYS_SMALL {
            self.weigh(body, operands, space);
        }
    }

    fn weigh(&mut self, body: &Body, operands: &Operands, space: &Space) {
        let load = Load::new(self.isa, body, operands.ports, space.elements());
        let is_forced = matches!(
            self.forced,
            Some(Strategy::Streaming | Strategy::Backward | Strategy::Woven)
        );
        self.large = load.is_large(space) || is_forced;
        if self.large {
            let is_reread = space.tracks.iter().any(|track| track.is_reread);
            // Memory that was never written is zeroed by the system on first touch, and so is in
            // the cache already.
            let is_fresh = operands.arguments.iter().any(Argument::is_uninit);
            let pays = !is_fresh && load.repays_streaming();
            self.streaming = (pays || is_forced) && !is_reread;
            self.prefetches_one_row = !self.streaming || load.repays_prefetching_a_stream();
        }
        self.pieces = match self.forced {
            Some(Strategy::Pieces) => 5,
            _ => load.pieces(&self.threads),
        };
    }

    /// How many bytes ahead to fetch.
    #[inline]
    pub(super) fn ahead(&self) -> usize {
        if self.large { FAR_AHEAD } else { near_ahead() }
    }

    /// Ends a thread's piece. One fence after each loop would wait for memory many times.
    #[inline]
    pub(super) fn finish(&self) {
        if self.streaming {
            fence(self.isa);
        }
    }
}

/// Orders this thread's streaming stores before all that follows.
pub(super) fn fence(isa: Isa) {
    dispatch(isa, Fence);
}

struct Fence;

impl VectorTask for Fence {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        simd.fence();
    }

    fn run_scalar(self) {}
}
