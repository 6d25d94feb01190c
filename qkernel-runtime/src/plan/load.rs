//! How much a call computes and moves, and what that repays.

use super::cost::PREFETCHING_FROM_BYTES;
use super::shortcut::least_cost;
use super::space::Space;
use crate::abi::code::Code;
use crate::abi::routine::{Body, Port, Role};
use crate::isa::Isa;
use crate::isa::cpu::{self, Family, Level};
use crate::threads::Crew;

/// Zen 3 reads this much from its shared cache a tenth faster if it is left to fetch ahead by itself.
const PREFETCHING_FROM_BYTES_ON_OLDER_ZEN: usize = 5 << 20;
/// So does Zen 5, by up to a third, except in a map over plain streams.
const PREFETCHING_FROM_BYTES_ON_ZEN_5: usize = 8 << 20;
/// Calls that move more bytes than this would only flush the caches with their output, so they
/// store past them.
const STREAMING_FROM_BYTES: usize = 24 << 20;
/// On Ice Lake and Zen 5, the shared cache takes stores more slowly than memory takes streaming ones.
const STREAMING_FROM_BYTES_ON_NEWER_CPUS: usize = 8 << 20;

/// Low estimates, in nanoseconds, so that threads are never woken for too little.
const INSTRUCTION_NS: f32 = 0.1;
const BYTE_NS: f32 = 0.01;

pub(crate) struct Load<'a> {
    isa: Isa,
    ports: &'a [Port],
    body: &'a Body,
    elements: usize,
    /// What an element loads and stores.
    element_bytes: usize,
}

impl<'a> Load<'a> {
    #[inline(never)]
    pub(crate) fn new(isa: Isa, body: &'a Body, ports: &'a [Port], elements: usize) -> Self {
        Self {
            isa,
            ports,
            body,
            elements,
            element_bytes: Port::tensor_bytes(ports),
        }
    }

    fn reduces(&self) -> bool {
        matches!(self.body, Body::Grouped(_))
    }

    /// Roughly the instructions spent on as many elements as a register has bytes. Only large or
    /// threaded calls ask, so it is not kept.
    fn cost(&self) -> usize {
        let bits = self.isa.vector_bits();
        let cost_of = |code: &Code| least_cost(&code.interface, code.loops(bits));
        self.body.codes().map(cost_of).sum::<u32>() as usize
    }

    fn bytes(&self) -> usize {
        self.elements.saturating_mul(self.element_bytes)
    }

    /// Whether it is too large for the caches to serve well, so that its loops fetch ahead.
    pub(crate) fn is_large(&self, space: &Space) -> bool {
        let least_bytes = match cpu::family() {
            Family::Zen if !cpu::has(Level::Avx512) => PREFETCHING_FROM_BYTES_ON_OLDER_ZEN,
            Family::Zen5 if !self.has_plain_streams(space) => PREFETCHING_FROM_BYTES_ON_ZEN_5,
            _ => PREFETCHING_FROM_BYTES,
        };
        self.bytes() >= least_bytes
    }

    /// Whether it is a map with no arrays, each of whose params has one value.
    fn has_plain_streams(&self, space: &Space) -> bool {
        let mut places = self.ports.iter().zip(&*space.tracks);
        let are_plain = places.all(|(port, track)| match port.role.is_tensor() {
            true => port.width == 0,
            false => track.strides.iter().all(|&stride| stride == 0),
        });
        are_plain && !self.reduces()
    }

    /// How many pieces some threads would share it among.
    #[inline(never)]
    pub(crate) fn pieces(&self, threads: &Crew) -> usize {
        if threads.is_caller() {
            return 1;
        }
        let lanes = (self.isa.vector_bits() / 8).max(4) as f32;
        let arithmetic = self.cost() as f32 * INSTRUCTION_NS / lanes;
        let each = arithmetic.max(self.element_bytes as f32 * BYTE_NS);
        threads.pieces(self.elements as f32 * each)
    }

    /// Streaming stores gain where the work waits for memory. Spread among much arithmetic they
    /// lose, most of all when a step stores only one register.
    pub(crate) fn repays_streaming(&self) -> bool {
        let stores_one = self.outputs().map(Port::element_bytes).sum::<usize>() == 1;
        let most_cost = match (cpu::family(), stores_one) {
            // Plain stores to prefetched lines are 1.3 to 2 times as fast there.
            (Family::Skylake, _) => return false,
            (Family::IceLake, true) => 6 * self.element_bytes,
            (Family::IceLake, false) => 10 * self.element_bytes,
            (Family::Zen | Family::Other, true) => 8,
            (Family::Zen | Family::Other, false) => 72,
            // There they lose nothing, however much arithmetic lies between them.
            (Family::Zen5, _) => usize::MAX,
        };
        let least_bytes = match cpu::has(Level::Avx512Vbmi) {
            true => STREAMING_FROM_BYTES_ON_NEWER_CPUS,
            false => STREAMING_FROM_BYTES,
        };
        self.bytes() >= least_bytes && self.cost() <= most_cost
    }

    /// On Zen 5 a light map that streams one long row is a tenth faster without prefetches of its
    /// own, unless it writes several planes while it reads from beyond the shared cache.
    pub(crate) fn repays_prefetching_a_stream(&self) -> bool {
        if cpu::family() != Family::Zen5 || self.reduces() {
            return true;
        }
        let is_heavy = self.cost() > 6 * self.element_bytes;
        let has_planes = self.outputs().map(Port::channels).sum::<usize>() > 1;
        is_heavy || (has_planes && self.bytes() >= STREAMING_FROM_BYTES)
    }

    fn outputs(&self) -> impl Iterator<Item = &Port> {
        self.ports.iter().filter(|port| port.role == Role::Output)
    }
}
