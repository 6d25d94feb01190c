//! What holds for every part of a call.

use crate::abi::code::Code;
use crate::abi::frame::{FAR_AHEAD, near_ahead};
use crate::abi::routine::{Body, Port, Role};
use crate::error::Error;
use crate::isa::Isa;
use crate::isa::cpu::{self, Family, Level};
use crate::moves::Mover;
use crate::operand::argument::Argument;
use crate::options::{Options, Strategy};
use crate::plan::bind::Operands;
use crate::plan::cost::PREFETCHING_FROM_BYTES;
use crate::plan::shortcut::least_cost;
use crate::plan::space::Space;
use crate::simd::{Simd, VectorTask, dispatch};
use crate::threads::Crew;

/// Calls that move more bytes than this would only flush the caches with their output, so they
/// store past them.
const STREAMING_FROM_BYTES: usize = 24 << 20;
/// On Ice Lake and Zen 5, the shared cache takes stores more slowly than memory takes streaming ones.
const STREAMING_FROM_BYTES_ON_NEWER_CPUS: usize = 8 << 20;
/// Zen 3 reads this much from its shared cache a tenth faster if it is left to fetch ahead by itself.
const PREFETCHING_FROM_BYTES_ON_OLDER_ZEN: usize = 5 << 20;
/// No element has more bytes in all of its ports, so fewer elements than this are never large.
const ALWAYS_SMALL: usize = PREFETCHING_FROM_BYTES / (32 * 32 * 8);

/// Low estimates, in nanoseconds, so that threads are never woken for too little.
const INSTRUCTION_NS: f32 = 0.1;
const BYTE_NS: f32 = 0.01;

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
    /// Whether a large map over one long row is quicker if its loop fetches nothing ahead.
    pub(super) leaves_fetching_to_cpu: bool,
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
            leaves_fetching_to_cpu: false,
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
        let element_bytes = Port::tensor_bytes(operands.ports);
        let bytes = space.elements().saturating_mul(element_bytes);
        let is_forced = self.forced == Some(Strategy::Streaming);
        self.large = bytes >= least_large_bytes() || is_forced;
        if self.large {
            let is_reread = space.tracks.iter().any(|track| track.is_reread);
            // Memory that was never written is zeroed by the system on first touch, and so is in
            // the cache already.
            let is_fresh = operands.arguments.iter().any(Argument::is_uninit);
            let pays = !is_fresh && self.streaming_pays(body, operands.ports, bytes);
            self.streaming = (pays || is_forced) && !is_reread;
            self.leaves_fetching_to_cpu =
                self.streaming && self.cpu_fetches_better(body, operands.ports, bytes);
        }
        if self.forced == Some(Strategy::Pieces) {
            self.pieces = 5;
        } else if !self.threads.is_caller() {
            self.pieces = pieces(
                &self.threads,
                self.isa,
                body,
                operands.ports,
                space.elements(),
            );
        }
    }

    /// Streaming stores gain where the work waits for memory. Spread among much arithmetic they
    /// lose, most of all when a step stores only one register.
    fn streaming_pays(&self, body: &Body, ports: &[Port], bytes: usize) -> bool {
        let outputs = ports.iter().filter(|port| port.role == Role::Output);
        let stores_one = outputs.map(Port::element_bytes).sum::<usize>() == 1;
        let moved = Port::tensor_bytes(ports);
        let most_cost = match (cpu::family(), stores_one) {
            // Plain stores to prefetched lines are 1.3 to 2 times as fast there.
            (Family::Skylake, _) => return false,
            (Family::IceLake, true) => 6 * moved,
            (Family::IceLake, false) => 10 * moved,
            (Family::Zen | Family::Other, true) => 8,
            (Family::Zen | Family::Other, false) => 72,
            // There they lose nothing, however much arithmetic lies between them.
            (Family::Zen5, _) => usize::MAX,
        };
        let least_bytes = match cpu::has(Level::Avx512Vbmi) {
            true => STREAMING_FROM_BYTES_ON_NEWER_CPUS,
            false => STREAMING_FROM_BYTES,
        };
        bytes >= least_bytes && cost(body, self.isa) as usize <= most_cost
    }

    /// On Zen 5 a light loop that streams is a tenth faster without prefetches of its own, unless it
    /// writes several planes while it reads from beyond the shared cache.
    fn cpu_fetches_better(&self, body: &Body, ports: &[Port], bytes: usize) -> bool {
        if cpu::family() != Family::Zen5 || !matches!(body, Body::Elementwise(_)) {
            return false;
        }
        let outputs = ports.iter().filter(|port| port.role == Role::Output);
        let channels: usize = outputs.map(Port::channels).sum();
        let is_light = cost(body, self.isa) as usize <= 6 * Port::tensor_bytes(ports);
        is_light && (channels == 1 || bytes < STREAMING_FROM_BYTES)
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

/// How many pieces some threads would share so many elements among.
#[inline(never)]
pub(super) fn pieces(
    threads: &Crew,
    isa: Isa,
    body: &Body,
    ports: &[Port],
    elements: usize,
) -> usize {
    let lanes = (isa.vector_bits() / 8).max(4) as f32;
    let arithmetic = cost(body, isa) as f32 * INSTRUCTION_NS / lanes;
    let each = arithmetic.max(Port::tensor_bytes(ports) as f32 * BYTE_NS);
    threads.pieces(elements as f32 * each)
}

/// Roughly the instructions spent on as many elements as a register has bytes.
fn cost(body: &Body, isa: Isa) -> u32 {
    let of = |code: &Code| least_cost(&code.interface, code.loops(isa.vector_bits()));
    body.codes().map(of).sum()
}

/// The bytes from which a call's loops fetch their operands ahead.
fn least_large_bytes() -> usize {
    match (cpu::family(), cpu::has(Level::Avx512)) {
        (Family::Zen, false) => PREFETCHING_FROM_BYTES_ON_OLDER_ZEN,
        _ => PREFETCHING_FROM_BYTES,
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
