//! What may stand in for a uniform loop.
//!
//! A program of one input of 8 bits or fewer has at most 256 results for given params. Where it is
//! costly, its own loop computes them once and shuffles look them up; if they lie on a line, one
//! multiply does. A program that rounds to a byte may have an estimate, and one that only moves
//! channels is a shuffle.

use crate::abi::code::Loops;
use crate::abi::frame::MAX_STEP;
use crate::abi::interface::{Access, Interface};
use crate::abi::slim::Slim;
pub(crate) use crate::abi::stand_in::Lookup;
use crate::dtype::DType;
use crate::isa::Isa;
use crate::isa::cpu::{self, Family};
use crate::options::Strategy;
use crate::simd::lookup256_cost;

pub(crate) const ENTRIES: usize = 256;
/// A table keeps the params that it was built for, and has room for this many values.
pub(crate) const MOST_TABLE_PARAMS: usize = 20;
/// What building a table costs besides running the loop on its entries, in instructions for each
/// byte of a result.
const SETUP_COST: usize = 300;
/// Fitting a line takes about as long as looking up a few thousand elements.
const LINE_FROM_ELEMENTS: usize = 8192;
/// A line takes about this many instructions for a register of codes.
const LINE_COST: u32 = 12;
/// Shorter rows do not repay an estimate's work on its params, unless that is done for many at once.
const ESTIMATE_FROM_COLUMNS: usize = 256;
/// The exact loop ends each row of a shuffle, which takes most of the gain on shorter ones.
const SHUFFLE_FROM_COLUMNS: usize = 512;

/// Rows up to this length gain by having an estimate's work on their params done for many at once.
const ESTIMATE_PREPARED_UP_TO_COLUMNS: usize = 1024;
/// An estimate's work on a param is about what it saves on this many elements.
const LEAST_REUSE_OF_ESTIMATE: usize = 12;
/// Zen divides so quickly that an estimate saves far less.
const LEAST_REUSE_OF_ESTIMATE_ON_ZEN: usize = 48;
/// A program that does no more than divide and round costs up to this.
const PLAIN_QUANTISING_COST: u32 = 64;

/// Whether an estimate repays its work on params that serve so many elements.
#[inline]
pub(crate) fn repays_estimate(sharing: usize) -> bool {
    match cpu::family() {
        Family::Zen | Family::Zen5 => sharing >= LEAST_REUSE_OF_ESTIMATE_ON_ZEN,
        _ => sharing >= LEAST_REUSE_OF_ESTIMATE,
    }
}

/// Whether a program has an estimate that repays its work on params that vary along a row, which so
/// many rows share.
#[inline]
pub(crate) fn repays_varying_estimate(interface: &Interface, loops: &Loops, rows: usize) -> bool {
    // Zen 5 divides 512 bits in the time that it takes to load an estimate's bounds.
    let divides_as_fast = cpu::family() == Family::Zen5 && loops.isa == Isa::Avx512;
    let saves_nothing = divides_as_fast && interface.cost <= PLAIN_QUANTISING_COST;
    loops.estimate.is_some() && !saves_nothing && repays_estimate(rows)
}

/// Whether rows of `columns`, each with its own params, gain by an estimate that is prepared.
#[inline]
pub(crate) fn prepares_estimate(columns: usize) -> bool {
    columns <= ESTIMATE_PREPARED_UP_TO_COLUMNS && repays_estimate(columns)
}

/// Whether a shortcut could pay on so many elements. It is quick to ask.
#[inline(always)]
pub(crate) fn may_pay(interface: &Interface, elements: usize) -> bool {
    interface.has_shortcut && elements > 2 * ENTRIES
}

/// Whether any shortcut beats these loops, given enough elements that share their params.
#[inline]
pub(crate) fn ever_pays(interface: &Interface, loops: &Loops) -> bool {
    let has_table = || {
        let lookup = Lookup::new(interface, |_| DType::U8);
        lookup.is_some_and(|lookup| lookup.threshold(interface, loops.isa).is_some())
    };
    interface.has_shortcut
        && (loops.estimate.is_some() || loops.stand_in.shuffle.is_some() || has_table())
}

/// What runs in place of the exact loop.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shortcut {
    None,
    Table(Lookup),
    Estimate,
    Shuffle,
    /// The permuted loop of these, in place of the scalar one.
    Permuted(&'static Loops),
    /// This, in place of the scalar loop, on whole rows that are taken where they lie.
    Slim(&'static Slim),
}

/// The code that runs a frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Method {
    pub(crate) interface: &'static Interface,
    pub(crate) loops: &'static Loops,
    pub(crate) shortcut: Shortcut,
    /// Whether an output is read too, so that no element may be computed twice.
    pub(crate) rereads: bool,
    /// It may ask for an order of steps even where that gains nothing.
    pub(crate) forced: Option<Strategy>,
}

impl Method {
    /// How many hoisted values a buffer holds, and the bytes of each. The estimate's come last.
    pub(crate) fn hoisted(&self) -> (usize, usize) {
        let estimate = self
            .loops
            .estimate
            .filter(|_| matches!(self.shortcut, Shortcut::Estimate));
        let interfaces = estimate
            .map(|estimate| estimate.interface)
            .into_iter()
            .chain([self.interface]);
        interfaces.fold((0, 0), |(count, bytes), interface| {
            (
                count + interface.hoisted.len(),
                bytes.max(interface.widest_hoisted()),
            )
        })
    }

    #[inline]
    pub(crate) fn can_estimate(&self) -> bool {
        self.loops.estimate.is_some() && !self.rereads
    }

    /// NEON splits and merges channels as it loads and stores them.
    #[inline]
    pub(crate) fn can_shuffle(&self) -> bool {
        self.loops.stand_in.shuffle.is_some() && self.loops.isa != Isa::Neon
    }

    /// The shortcut that pays on rows of `columns`, where `sharing` elements in a run have the same
    /// params. `lookup` gives the table that could stand in.
    #[inline]
    pub(crate) fn best_shortcut(
        &self,
        columns: usize,
        sharing: usize,
        lookup: impl FnOnce() -> Option<Lookup>,
    ) -> Shortcut {
        if self.can_shuffle() && columns >= SHUFFLE_FROM_COLUMNS {
            return Shortcut::Shuffle;
        }
        let may_look_up =
            self.loops.stand_in.table.is_some() && columns >= MAX_STEP && sharing >= ENTRIES;
        let table = may_look_up.then(lookup).flatten();
        match table.and_then(|table| table.if_it_pays(self.interface, self.loops.isa, sharing)) {
            Some(table) => Shortcut::Table(table),
            None if self.can_estimate() && columns >= ESTIMATE_FROM_COLUMNS => Shortcut::Estimate,
            None => Shortcut::None,
        }
    }
}

impl Lookup {
    /// The table that could stand in for a program, given the dtype of each link.
    #[inline]
    pub(crate) fn new(interface: &Interface, dtype_of: impl Fn(usize) -> DType) -> Option<Self> {
        let only = |access: Access| {
            let links = interface.links.iter().enumerate();
            let mut found = links.filter(|(_, link)| link.access == access);
            let (index, link) = found.next()?;
            (link.channels == 1 && found.next().is_none()).then_some((index, link.bytes))
        };
        let (input, 1) = only(Access::Load)? else {
            return None;
        };
        let (output, ..=4) = only(Access::Store)? else {
            return None;
        };
        let params = interface
            .links
            .iter()
            .filter(|link| link.access == Access::Param);
        let values: usize = params.map(|link| link.channels as usize).sum();
        (values <= MOST_TABLE_PARAMS).then(|| Self {
            input: input as u8,
            output: output as u8,
            dtype: dtype_of(input),
            fits_line: false,
        })
    }

    pub(crate) fn output_bytes(&self, interface: &Interface) -> usize {
        interface.links[usize::from(self.output)].bytes.into()
    }

    /// Whether 32-bit results are gathered, and not put together from a plane for each byte.
    pub(crate) fn gathers(&self, interface: &Interface, isa: Isa) -> bool {
        let gather_cost = isa.vector_bits() / 8;
        self.output_bytes(interface) == 4
            && !self.dtype.is_packed()
            && gather_cost < lookup256_cost(isa)
    }

    /// The instructions that looking up a register of codes takes.
    #[inline]
    fn cost(&self, interface: &Interface, isa: Isa) -> u32 {
        let per_plane = if self.dtype.is_packed() {
            2
        } else if self.gathers(interface, isa) {
            isa.vector_bits() / 8
        } else {
            lookup256_cost(isa)
        };
        let planes = self.output_bytes(interface) as u32;
        planes * (per_plane + planes.ilog2()) + 1
    }

    /// How many elements must share their params for the table to pay. `None` if it never does.
    #[inline]
    pub(crate) fn threshold(&self, interface: &Interface, isa: Isa) -> Option<usize> {
        if isa == Isa::Scalar {
            return None;
        }
        let saving = interface.cost.checked_sub(self.cost(interface, isa));
        let saving = saving.filter(|&saving| saving > 2)?;
        let setup = SETUP_COST * self.output_bytes(interface) * isa.vector_bits() as usize / 8;
        let build = ENTRIES * interface.cost as usize + setup;
        Some((2 * build / saving as usize).next_power_of_two())
    }

    /// Whether the results could be a line.
    pub(crate) fn may_be_line(&self, interface: &Interface) -> bool {
        matches!(self.dtype, DType::U8 | DType::I8) && self.output_bytes(interface) == 1
    }

    /// The table, if it pays where `sharing` elements have the same params.
    fn if_it_pays(self, interface: &Interface, isa: Isa, sharing: usize) -> Option<Self> {
        let fits_line = self.may_be_line(interface)
            && sharing >= LINE_FROM_ELEMENTS
            && lookup256_cost(isa) > LINE_COST;
        (sharing >= self.threshold(interface, isa)?).then_some(Self { fits_line, ..self })
    }
}

/// The cost of the cheapest way that a program may run, as [`Interface::cost`] counts it.
pub(crate) fn least_cost(interface: &Interface, loops: &Loops) -> u32 {
    let lookup = Lookup::new(interface, |_| DType::U8).filter(|_| loops.isa != Isa::Scalar);
    let table = lookup.map(|lookup| lookup.cost(interface, loops.isa));
    let estimate = loops.estimate.map(|estimate| estimate.interface.cost);
    table
        .into_iter()
        .chain(estimate)
        .fold(interface.cost, u32::min)
}
