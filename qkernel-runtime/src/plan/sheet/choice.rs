//! Picks the loops for a sheet, or leaves it to the planner where that would gain more than it costs.

use super::outline::{Extent, FEW_ELEMENTS, Sheet};
use crate::abi::code::{Code, Loops};
use crate::abi::frame::{MAX_STEP, Strip};
use crate::abi::interface::{Access, Link};
use crate::abi::slim::Slim;
use crate::isa::Isa;
use crate::plan::cost::{self, LONG_ROW, PREFETCHING_FROM_BYTES};
use crate::plan::direct::{all_lie_for_vectors, fitting_loops};
use crate::plan::permuted::{Span, are_few_long_rows};
use crate::plan::shortcut::{ever_pays, prepares_estimate, repays_varying_estimate};
use crate::plan::slim::Candidate;
use crate::plan::width::{self, Traffic};

/// Doing the work on the params of so many rows at once saves less than planning it costs.
const UNPREPARED_ROWS: usize = 256;
/// A shortcut, or work on params that vary, takes calls of its own for each layer.
const FEW_LAYERS: usize = 16;
/// The instructions of scalar code that take as long as planning and filling buffers would.
const SCALAR_INSTRUCTIONS: usize = 2400;
/// Scalar code is done with fewer elements before a slim loop is chosen.
const LEAST_SLIM_ELEMENTS: usize = 16;
/// Binding a space, weighing the ways to cover it and starting its tiles, in [`cost`]'s cycles.
const PLANNING: f32 = 4000.0;
/// What a plan must save on a slim loop, which is quicker than [`cost`] makes it.
const PLANNING_FOR_SLIM: f32 = 6000.0;

/// The loops for a sheet.
#[derive(Clone, Copy)]
pub(crate) enum Choice {
    Rows(&'static Loops),
    /// Their permuted loop, in place of the scalar one.
    Permuted(&'static Loops),
    /// This, in place of the scalar loop.
    Slim(&'static Slim),
}

/// How a permuted loop compares with the other ways.
enum Rank {
    Best,
    /// It is done sooner than a plan would be, but the loops for rows may be quicker still.
    BeforePlan,
}

impl Extent {
    /// Whether the blocks of these rows are best taken in the order of memory. Going down a block
    /// starts fewer layers and may share work on its params, but on long rows it skips too far for
    /// the CPU to fetch ahead.
    #[inline]
    pub(crate) fn suits_row_order(&self, code: &Code, loops: &Loops, strips: &[Strip]) -> bool {
        let interface = &code.interface;
        let shares_work = || {
            let has_work = interface.hoisted_cost > 0 || ever_pays(interface, loops);
            has_work && !interface.params_move(strips)
        };
        self.columns >= LONG_ROW && !shares_work()
    }
}

impl Sheet {
    /// The code that takes some inputs as params, if those are constant along the rows and the
    /// rows are whole steps of it. Else `code` itself.
    #[inline]
    pub(crate) fn best_code(
        &self,
        code: &'static Code,
        isa: Isa,
        strips: &[Strip],
    ) -> &'static Code {
        let suits = |other: &&Code| {
            let widest = other.loops_within(isa.vector_bits()).next();
            widest.is_some_and(|loops| self.columns & (loops.step - 1) == 0)
                && all_lie_for_vectors(&other.interface, strips)
        };
        code.for_constant_rows.filter(suits).unwrap_or(code)
    }

    /// How to run the sheet, unless a planned way would be better.
    #[inline(always)]
    pub(crate) fn choose(
        &self,
        code: &'static Code,
        isa: Isa,
        extent: Extent,
        strips: &[Strip],
    ) -> Option<Choice> {
        if self.is_small(extent)
            && let Some(loops) = self.row_loops(code, isa, extent)
        {
            let slim = match self.may_gain_by_slim(loops, extent) {
                false => None,
                true if extent.columns < MAX_STEP => any_slim(code, isa, extent.columns, strips),
                true => self
                    .slim(code, isa, extent, strips)
                    .map(|candidate| candidate.slim),
            };
            return Some(slim.map_or(Choice::Rows(loops), Choice::Slim));
        }
        self.weigh(code, isa, extent, strips)
    }

    /// The same, where the widest loop that fits a row may not be good enough.
    #[inline(never)]
    fn weigh(
        &self,
        code: &'static Code,
        isa: Isa,
        extent: Extent,
        strips: &[Strip],
    ) -> Option<Choice> {
        // One long row has nothing to gain by the other ways, and a light map notices weighing them.
        let is_long_row = self.is_flat() && extent.columns >= FEW_ELEMENTS;
        if is_long_row && self.is_cached(code) && code.for_constant_rows.is_none() {
            let isa = self.best_isa(code, isa, extent, strips);
            return Some(Choice::Rows(code.loops(isa.vector_bits())));
        }
        let permuted = self.permuted(code, isa, extent, strips);
        let slim = self.slim(code, isa, extent, strips);
        if let Some((loops, Rank::Best)) = permuted
            && !slim.is_some_and(|candidate| candidate.beats_permuted())
        {
            return Some(Choice::Permuted(loops));
        }
        let unplanned = self.unplanned(code, isa, extent, strips, slim);
        unplanned.or(permuted.map(|(loops, _)| Choice::Permuted(loops)))
    }

    /// The `slim` loop if there is one, and else the usual loops. `None` if a plan would be better.
    #[inline(never)]
    fn unplanned(
        &self,
        code: &'static Code,
        mut isa: Isa,
        extent: Extent,
        strips: &[Strip],
        slim: Option<Candidate>,
    ) -> Option<Choice> {
        let is_quick = is_quick_in_scalars(code, extent);
        if !is_quick && (!self.is_cached(code) || self.plan_saves_work(code, isa, extent, strips)) {
            return None;
        }
        if let Some(candidate) = slim {
            let is_best = candidate.beats_joining(self.rereads, extent.layers)
                || !joining_pays(code, isa, extent, strips, candidate);
            return is_best.then_some(Choice::Slim(candidate.slim));
        }
        if !is_quick {
            if extent.columns < LONG_ROW && code.reference().is_some() {
                isa = self.isa_for_short_rows(code, isa, extent, strips)?;
            }
            isa = self.best_isa(code, isa, extent, strips);
        }
        self.row_loops(code, isa, extent).map(Choice::Rows)
    }

    /// Whether these loops are so slow on a small sheet that it is worth asking for a slim one.
    #[inline(always)]
    fn may_gain_by_slim(&self, loops: &Loops, extent: Extent) -> bool {
        if loops.step == 1 {
            return self.elements >= LEAST_SLIM_ELEMENTS && self.are_adjacent;
        }
        let is_long_row = extent.columns >= MAX_STEP && extent.columns == self.elements;
        self.rereads && extent.columns & (loops.step - 1) != 0 && !is_long_row
    }

    /// The slim loop, if it is quicker on the rows than the usual ones.
    #[inline(never)]
    fn slim(
        &self,
        code: &'static Code,
        isa: Isa,
        extent: Extent,
        strips: &[Strip],
    ) -> Option<Candidate> {
        let candidate = Candidate::new(code, isa, extent.columns, |link| strips[link].strides())?;
        let rows = extent.rows * extent.layers;
        let interface = &code.interface;
        let gains_by_pairs = candidate.gains_by_pairs() && cost::waits_for_caches(interface);
        (gains_by_pairs || candidate.beats_rows(interface, rows, self.rereads)).then_some(candidate)
    }

    /// The widest loops within `isa` that fit a row, if they can take the rows one by one.
    #[inline(always)]
    fn row_loops(&self, code: &'static Code, isa: Isa, extent: Extent) -> Option<&'static Loops> {
        let rows = extent.rows * extent.layers;
        let loops = match code.reference() {
            Some(_) => fitting_loops(code, isa, rows, extent.columns),
            None => code.loops(isa.vector_bits()),
        };
        let is_ragged_in_place = self.rereads && extent.columns & (loops.step - 1) != 0;
        if self.are_adjacent && loops.step > 1 && !(is_ragged_in_place && self.params_vary) {
            let takes_many_calls = extent.layers > FEW_LAYERS
                && extent.columns < LONG_ROW
                && self.takes_layers_singly(code, loops);
            return (!takes_many_calls).then_some(loops);
        }
        code.reference()
            .filter(|_| is_quick_in_scalars(code, extent))
    }

    /// The loops whose permuted one would be better than a planned way, if there are any.
    #[inline(never)]
    fn permuted(
        &self,
        code: &'static Code,
        isa: Isa,
        extent: Extent,
        strips: &[Strip],
    ) -> Option<(&'static Loops, Rank)> {
        let fills_any_step = extent.columns >= MAX_STEP && self.are_adjacent;
        if fills_any_step || !self.is_cached(code) {
            return None;
        }
        let isa = self.best_isa(code, isa, extent, strips);
        let lens = [extent.columns, extent.rows, extent.layers];
        let widest = code.loops_within(isa.vector_bits()).next()?;
        // Short rows with gaps between them may still fill the registers of a narrower loop.
        let may_gain = |loops: &&Loops| {
            extent.columns < loops.step || (!self.are_adjacent && loops.isa == widest.isa)
        };
        let mut candidates = code.loops_within(isa.vector_bits()).take_while(may_gain);
        let (loops, span) = candidates.find_map(|loops| {
            (!are_few_long_rows(lens, loops.step)).then_some(())?;
            let span = Span::new(&code.interface, loops, lens, &|link| strips[link].strides())?;
            Some((loops, span))
        })?;
        if span.pays(lens, loops, self.rereads) {
            return Some((loops, Rank::Best));
        }
        let is_sooner_done = span.overhead(lens, &code.interface, loops, self.rereads) <= PLANNING;
        is_sooner_done.then_some((loops, Rank::BeforePlan))
    }

    #[inline(never)]
    fn takes_layers_singly(&self, code: &Code, loops: &Loops) -> bool {
        match self.params_vary {
            true => loops.prepare.is_some(),
            false => ever_pays(&code.interface, loops),
        }
    }

    fn is_cached(&self, code: &Code) -> bool {
        self.elements.saturating_mul(code.interface.streamed_bytes) < PREFETCHING_FROM_BYTES
    }

    /// The instruction set, up to `isa`, that suits how the sheet goes through memory.
    #[inline(never)]
    fn best_isa(&self, code: &Code, isa: Isa, extent: Extent, strips: &[Strip]) -> Isa {
        let start_of = |link: usize| {
            let strip = &strips[link];
            let moves_on = strip.column > 0 && (extent.rows == 1 || strip.row != 0);
            moves_on.then(|| strip.ptr.addr())
        };
        let store_pitch = strips[code.interface.first_store].row.unsigned_abs();
        let traffic = Traffic {
            elements: self.elements,
            columns: extent.columns,
            store_pitch: if extent.rows > 1 { store_pitch } else { 0 },
            start_of: &start_of,
        };
        width::best_isa(code, isa, &traffic)
    }

    /// Whether a plan could take a shortcut, or do the work on params, in a way that a sheet cannot.
    fn plan_saves_work(&self, code: &Code, isa: Isa, extent: Extent, strips: &[Strip]) -> bool {
        let interface = &code.interface;
        let loops = code.loops(isa.vector_bits());
        let params_move = extent.rows > 1 && interface.params_move(strips);
        let is_prepared = params_move && prepares_estimate(extent.columns);
        let is_varying = self.params_vary && repays_varying_estimate(interface, loops, extent.rows);
        let may_estimate = is_varying || (is_prepared && loops.estimate.is_some());

        let mut links = strips.iter().zip(interface.links);
        let repeats =
            |(strip, link): (&Strip, &Link)| link.access == Access::Load && strip.column == 0;
        let may_hoist = code.for_constant_rows.is_some() && links.any(repeats);

        let is_gathered = |link: usize| {
            let row = strips[link].row;
            row != 0 && row != isize::from(interface.links[link].bytes)
        };
        let may_prepare = params_move
            && extent.rows > UNPREPARED_ROWS
            && interface.gains_by_preparing(is_gathered);
        // Rows that have the same params may be joined, and share a shortcut.
        let may_share = || !params_move && !self.params_vary && ever_pays(interface, loops);
        let is_short = extent.columns < LONG_ROW;
        may_estimate || may_hoist || (is_short && (may_prepare || may_share()))
    }

    /// The instruction set whose loop is quickest on the rows. `None` if joining them, or ending
    /// them in a buffer, could save more than planning takes.
    fn isa_for_short_rows(
        &self,
        code: &Code,
        isa: Isa,
        extent: Extent,
        strips: &[Strip],
    ) -> Option<Isa> {
        let interface = &code.interface;
        let columns = extent.columns;
        let mut quickest = None;
        let mut own = f32::INFINITY;
        let mut planned = joined_row(code, isa, extent, strips);
        let fits = |loops: &&Loops| (2..=columns).contains(&loops.step);
        for loops in code.loops_within(isa.vector_bits()).filter(fits) {
            let is_ragged = columns & (loops.step - 1) != 0;
            let mut cycles = cost::row(interface, loops, columns);
            if is_ragged && self.rereads {
                planned = planned.min(cycles + cost::tail_aside(interface, loops));
                cycles = cost::row_in_whole_steps(code, loops, columns);
            }
            if cycles < own {
                own = cycles;
                quickest = Some(loops.isa);
            }
            // A narrower loop only gains by wasting less of its last step.
            if !is_ragged {
                break;
            }
        }
        let saving = (own - planned) * (extent.rows * extent.layers) as f32;
        // A short last layer is planned apart from the others.
        let plans = if extent.last_rows > 0 { 2.0 } else { 1.0 };
        quickest.filter(|_| saving <= plans * PLANNING)
    }
}

/// The slim loop that can take the rows, whether or not it gains. A small call would notice asking.
#[inline(never)]
fn any_slim(
    code: &'static Code,
    isa: Isa,
    columns: usize,
    strips: &[Strip],
) -> Option<&'static Slim> {
    let candidate = Candidate::new(code, isa, columns, |link| strips[link].strides());
    candidate.map(|candidate| candidate.slim)
}

#[inline(always)]
fn is_quick_in_scalars(code: &Code, extent: Extent) -> bool {
    let elements = extent.layers * extent.rows * extent.columns;
    elements.saturating_mul(code.interface.scalar_cost as usize) <= SCALAR_INSTRUCTIONS
}

/// Whether joining the rows could save more than planning takes, against a slim loop.
fn joining_pays(
    code: &Code,
    isa: Isa,
    extent: Extent,
    strips: &[Strip],
    candidate: Candidate,
) -> bool {
    let own = cost::slim_row(
        &code.interface,
        candidate.loops,
        candidate.slim,
        extent.columns,
    );
    let saving = own - joined_row(code, isa, extent, strips);
    saving * (extent.rows * extent.layers) as f32 > PLANNING_FOR_SLIM
}

/// The least cycles that a row takes if it is joined with others. What does not run on from row to
/// row then goes through a buffer, which is filled for each row, or for each layer, or once.
fn joined_row(code: &Code, isa: Isa, extent: Extent, strips: &[Strip]) -> f32 {
    let interface = &code.interface;
    let widest = code.loops(isa.vector_bits());
    let mut cycles = cost::per_element(interface, widest) * extent.columns as f32;
    for (strip, link) in strips.iter().zip(interface.links) {
        let runs_on = strip.row == strip.column.wrapping_mul(extent.columns as isize);
        if runs_on || (extent.layers > 1 && strip.layer == 0) {
            continue;
        }
        let filling = cost::run(extent.columns * link.element_bytes());
        if strip.row != 0 {
            cycles += filling;
        } else if extent.layers > 1 {
            cycles += filling.min((cost::REFILL + filling) / extent.rows as f32);
        }
    }
    cycles
}
