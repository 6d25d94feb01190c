//! The scheduler: checks a call's operands, and feeds them to its loops. None of it is generic, so it is compiled once.
//!
//! `flat` takes the simplest calls directly. The rest are checked by `bind` and become a `space` of dimensions, which
//! `parallel` shares among threads and `tiles` cuts into rectangles. What a loop cannot read in place goes through a
//! buffer, by `stage`. A `runner` makes the calls.

mod bind;
mod copy;
mod estimate;
mod flat;
mod line;
mod packed;
mod parallel;
mod region;
mod runner;
mod space;
mod stage;
mod table;
mod tiles;
mod widen;

pub(crate) use bind::{check_zero_point, param_strides};
pub(crate) use flat::run_short;
pub(crate) use table::threshold as table_threshold;
pub(crate) use widen::{widened, widening};

use crate::kernel::code::Code;
use crate::operand::argument::Argument;
use crate::{Error, Isa, Options, Threads};

/// The macro's limit on a kernel's arguments.
const MAX_INPUTS: usize = 16;
/// A scale and a zero point for each argument and the output.
const MAX_PARAMS: usize = 2 * (MAX_INPUTS + 1);
/// The params, and the most values that the macro hoists.
const MAX_SLOTS: usize = MAX_PARAMS + 24;

/// Calls that move more bytes than this have their inputs in no core's own cache.
const PREFETCHING_FROM_BYTES: usize = 4 << 20;
/// Calls that move more bytes than this would only flush the caches with their output, so they store past them.
const STREAMING_FROM_BYTES: usize = 24 << 20;

/// A kernel, and the conversions that it runs between, a cache-sized tile at a time.
#[derive(Clone, Copy)]
pub(crate) struct Stages {
    /// Converts the first input. It has no params.
    pub(crate) before: Option<&'static Code>,
    pub(crate) main: &'static Code,
    /// Converts the result. It has no params.
    pub(crate) after: Option<&'static Code>,
}

impl Stages {
    pub(crate) const fn only(main: &'static Code) -> Self {
        Self {
            before: None,
            main,
            after: None,
        }
    }
}

/// What holds for every part of a call.
#[derive(Clone, Copy)]
struct Job<'a> {
    stages: &'a Stages,
    /// The CPU has it.
    isa: Isa,
    threads: Threads<'a>,
    /// Whether an input is the output itself.
    in_place: bool,
    /// Whether the operands are too large for the caches.
    large: bool,
    streaming: bool,
}

/// Checks the arguments against each other, and only then writes the last of them.
///
/// The code must be for the arguments' kinds and dtypes, after `stages.before` and before `stages.after`.
#[inline]
pub(crate) fn run(
    stages: &Stages,
    names: &[&'static str],
    options: &Options,
    arguments: &[Argument],
) -> Result<(), Error> {
    let output = Argument::output(arguments);
    let in_place = arguments.iter().any(|argument| argument.data.is_none());
    let mut job = Job {
        stages,
        isa: options.widest_isa()?,
        threads: options.threads,
        in_place,
        large: false,
        streaming: false,
    };
    let bytes = output.len.saturating_mul(job.bytes_per_element());
    job.large = bytes >= PREFETCHING_FROM_BYTES;
    // Memory that was never written is zeroed by the system on first touch, and so is in the cache already.
    job.streaming =
        bytes >= STREAMING_FROM_BYTES && !in_place && !output.uninit && job.waits_for_memory();
    if flat::run(&job, arguments) {
        Ok(())
    } else {
        bind::run(&job, names, arguments)
    }
}

impl Job<'_> {
    #[inline]
    fn bytes_per_element(&self) -> usize {
        let interface = &self.stages.main.interface;
        interface
            .inputs
            .iter()
            .map(|&bytes| usize::from(bytes))
            .sum::<usize>()
            + interface.output
    }

    /// Whether the loop is light enough to gain by streaming stores. Spread among much arithmetic they lose, most of
    /// all when a step stores only one register.
    fn waits_for_memory(&self) -> bool {
        let code = self.stages.main;
        let most = if code.interface.output == 1 { 8 } else { 72 };
        table::least_cost(&code.interface, code.loops(self.isa.vector_bits())) <= most
    }

    /// How many pieces to share `elements` among, from a low estimate of the time that they take.
    #[inline]
    fn pieces(&self, elements: usize) -> usize {
        const INSTRUCTION_NS: f32 = 0.1;
        const BYTE_NS: f32 = 0.01;
        if matches!(self.threads, Threads::Caller) {
            return 1;
        }
        let code = self.stages.main;
        let loops = code.loops(self.isa.vector_bits());
        let lanes = (loops.isa.vector_bits() / 8).max(4) as f32;
        let arithmetic = table::least_cost(&code.interface, loops) as f32 * INSTRUCTION_NS / lanes;
        self.threads
            .pieces(elements as f32 * arithmetic.max(self.bytes_per_element() as f32 * BYTE_NS))
    }
}
