//! Runs the passes on groups that are rows or columns of their operands. A map over a tile is then
//! one frame.

use core::ops::Range;
use core::ptr::null_mut;

use arrayvec::ArrayVec;

use super::folding::Folding;
use super::searching::{self, Searching};
use super::{prepared, scattered, summing};
use crate::abi::frame::{Frame, Strip};
use crate::abi::partials::SummingLoop;
use crate::abi::routine::{Fold, Map, Pairing, Pass, Role, Source, Values};
use crate::dtype::DType;
use crate::exec::direct::Direct;
use crate::exec::job::Job;
use crate::exec::scratch::Scratch;
use crate::fold::{RUN, RangeFolder, Terms, Tile};
use crate::plan::direct::{MOST_LINKS, all_lie_for_vectors, fitting_loops, prepares_rows};
use crate::plan::groups::{Arrangement, LinePlan, Lines, visits_elements};
use crate::plan::{cost, shortcut};

/// A tile of up to so many bytes is still in a core's own cache when later passes come back to it.
const REVISITED_BYTES: usize = 256 << 10;

type Strips = ArrayVec<Strip, MOST_LINKS>;

/// Runs all passes if the lines suit. Otherwise does nothing, and returns `None`.
///
/// # Safety
/// Each strip is valid for its port over all the groups, and nothing else touches the bytes of the
/// results. `dtype_of` gives the dtype of each input.
#[inline(never)]
pub(in crate::exec) unsafe fn run(
    job: &Job,
    lines: &Lines,
    dtype_of: &dyn Fn(usize) -> DType,
    scratch: &mut Scratch,
) -> Option<()> {
    let mut plan = LinePlan::whole(lines);
    let bytes = plan.fit(lines, scratch.room())?;
    let mut worker = Worker {
        job,
        lines,
        plan: &plan,
        dtype_of,
        terms: null_mut(),
        totals: null_mut(),
        index: null_mut(),
        indexed: 0..0,
        length: lines.len as u64,
        tile: 0..0,
    };
    // SAFETY: the plan is for these lines, and its bytes are reserved.
    scratch.reserve(bytes, |scratch| unsafe { worker.run(scratch) });
    Some(())
}

struct Worker<'a> {
    job: &'a Job<'a>,
    lines: &'a Lines<'a>,
    plan: &'a LinePlan,
    dtype_of: &'a dyn Fn(usize) -> DType,
    /// A stretch of each of the tile's groups, for each term but the lodger.
    terms: *mut u8,
    /// The plan's levels of a value for each group, for each total. The first holds the total.
    totals: *mut u8,
    /// The positions of a stretch, and which those are.
    index: *mut u32,
    indexed: Range<usize>,
    length: u64,
    /// The groups at hand.
    tile: Range<usize>,
}

impl Worker<'_> {
    /// # Safety
    /// As for [`run`], with the plan's bytes free in `scratch`.
    #[inline(always)]
    unsafe fn run(&mut self, scratch: &mut Scratch) {
        let [terms, totals, index] = self.plan.buffers(self.lines.passes);
        self.terms = scratch.take(terms + totals + index);
        self.totals = self.terms.wrapping_add(terms);
        self.index = self.totals.wrapping_add(totals).cast();
        let passes = self.lines.passes.passes;
        let needed = passes.len() - usize::from(self.plan.delivered.is_some());
        while self.tile.end < self.lines.groups {
            let first = self.tile.end;
            self.tile = first..self.lines.groups.min(first + self.plan.groups);
            for (number, pass) in passes[..needed].iter().enumerate() {
                // SAFETY: the tile is within the lines, and the passes run in their order.
                unsafe {
                    for map in pass.groups {
                        self.map_groups(map);
                    }
                    if visits_elements(pass) {
                        self.sweep(pass, number > 0);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn term(&self, term: u16) -> *mut u8 {
        let passes = self.lines.passes;
        let mut before = usize::from(passes.term_starts[usize::from(term)]);
        if let Some(lodger) = self.plan.lodger.filter(|lodger| lodger.term < term) {
            before -= usize::from(passes.terms[usize::from(lodger.term)]);
        }
        self.terms.wrapping_add(before * self.plan.term_capacity())
    }

    #[inline(always)]
    fn total(&self, total: u16) -> *mut u8 {
        if let Some(delivered) = self.plan.delivered.filter(|own| own.total == total) {
            let result = self.lines.strips[usize::from(delivered.port)];
            return result.at(self.tile.start, 0).ptr;
        }
        let before = usize::from(self.lines.passes.total_starts[usize::from(total)]);
        self.totals
            .wrapping_add(before * self.plan.total_capacity())
    }

    /// Where a source lies over the tile, from position `start` on, with a row for each group.
    #[inline(always)]
    fn strip(&self, source: Source, start: usize) -> Strip {
        let Lines { passes, strips, .. } = *self.lines;
        let of_port = |port: u8| strips[usize::from(port)].at(self.tile.start, start);
        let buffer = |ptr: *mut u8, column: usize, row: usize| Strip {
            ptr,
            column: column as isize,
            row: row as isize,
            layer: 0,
            channel: 0,
            ahead: 0,
        };
        match (source, self.plan.lodger) {
            (Source::Port(port), _) => of_port(port),
            (Source::Term(term), Some(lodger)) if lodger.term == term => of_port(lodger.port),
            (Source::Term(term), _) => {
                let bytes = usize::from(passes.terms[usize::from(term)]);
                buffer(self.term(term), bytes, self.plan.stretch * bytes)
            }
            (Source::Total(total), _) => {
                let bytes = passes.totals[usize::from(total)];
                buffer(self.total(total), 0, bytes.into())
            }
            (Source::Index, _) => buffer(self.index.cast(), size_of::<u32>(), 0),
            (Source::Length, _) => buffer((&raw const self.length).cast_mut().cast(), 0, 0),
        }
    }

    /// A stretch of values as folds take them.
    #[inline(always)]
    fn values(&self, values: Values, start: usize) -> Terms {
        let (source, channel) = match values {
            Values::Channel { port, channel } => (Source::Port(port), channel),
            Values::Term(term) => (Source::Term(term), 0),
        };
        let strip = self.strip(source, start);
        Terms {
            ptr: strip.address(0, 0, channel.into()),
            pitch: self.plan.arrangement.of_rows(strip.column, strip.row),
        }
    }

    /// Runs a map whose elements are the tile's groups.
    ///
    /// # Safety
    /// The totals of earlier passes are the tile's.
    #[inline(always)]
    unsafe fn map_groups(&self, map: &'static Map) {
        let mut strips = Strips::new();
        for &source in map.sources {
            let strip = self.strip(source, 0);
            strips.push(Strip {
                column: strip.row,
                ..strip
            });
        }
        let groups = self.tile.len();
        let loops = fitting_loops(map.code, self.job.isa, 1, groups);
        // SAFETY: such a map has links only for what is the same all through a group.
        unsafe {
            if loops.step == 1 || all_lie_for_vectors(&map.code.interface, &strips) {
                (loops.uniform)(&Frame::new(1, groups, &strips));
            } else {
                scattered::run(map.code, loops, groups, &strips);
            }
        }
    }

    /// Visits the tile's elements, and leaves the pass's totals of them.
    ///
    /// # Safety
    /// The pass's maps over groups have run.
    #[inline(always)]
    unsafe fn sweep(&mut self, pass: &Pass, is_revisit: bool) {
        let Lines { passes, len, .. } = *self.lines;
        let most = self.plan.stretch_of(passes, pass);
        let is_last = pass.folds.is_empty() && pass.searches.is_empty();
        // A later pass reads the terms that are kept, so all of those must be written.
        let leaves_terms = !pass.elements.is_empty() && self.plan.keeps_terms(self.lines);
        let ends_once_found = pass.folds.is_empty() && !leaves_terms;
        let is_with_map = |fold: &&Fold| matches!(fold.pairing, Pairing::Map);
        let sum = match self.lines.repay_summing_maps() {
            true => pass.folds.iter().find(is_with_map),
            false => None,
        };
        let mut stretch = 0..0;
        while stretch.end < len {
            stretch = stretch.end..len.min(stretch.end + most);
            // SAFETY: the stretch is within the group and fits the buffers. The maps write its terms
            // before any fold or search reads them.
            unsafe {
                if passes.has_index && self.indexed != stretch {
                    self.fill_index(&stretch);
                }
                if !self.plan.keeps_terms(self.lines) {
                    for map in pass.again {
                        self.map_elements(map, &stretch, false, is_revisit, None);
                    }
                }
                let mut is_summed = false;
                for map in pass.elements {
                    is_summed = self.map_elements(map, &stretch, is_last, is_revisit, sum);
                }
                self.fold(pass, &stretch, is_summed);
                if !pass.searches.is_empty() && self.search(pass, &stretch) && ends_once_found {
                    return;
                }
            }
        }
    }

    /// # Safety
    /// The stretch is within the plan's limit.
    #[inline(never)]
    unsafe fn fill_index(&mut self, stretch: &Range<usize>) {
        self.indexed = stretch.clone();
        for (place, position) in stretch.clone().enumerate() {
            // SAFETY: the buffer has room for a stretch.
            unsafe { self.index.add(place).write(position as u32) };
        }
    }

    /// Returns whether it has run the `sum` of the map's terms too.
    ///
    /// # Safety
    /// The stretch is within the plan's limit, and what the map reads of it has been written.
    #[inline(never)]
    unsafe fn map_elements(
        &self,
        map: &'static Map,
        stretch: &Range<usize>,
        stores_outputs: bool,
        is_revisit: bool,
        sum: Option<&Fold>,
    ) -> bool {
        let mut strips = Strips::new();
        for &source in map.sources {
            strips.push(self.strip(source, stretch.start));
        }
        let has_next_tile = self.tile.end < self.lines.groups;
        let has_time = is_revisit && has_next_tile && cost::is_heavy(&map.code.interface);
        let fetches_inputs = self.job.large || has_time;
        if fetches_inputs && is_revisit {
            self.fetch_next_tile(map, &mut strips);
        }
        let rows = self.tile.len();
        let reads_lodger = |term| map.sources.contains(&Source::Term(term));
        let overwrites_lodger = self
            .plan
            .lodger
            .is_some_and(|lodger| reads_lodger(lodger.term));
        let direct = Direct {
            code: map.code,
            loops: match self.plan.are_adjacent {
                true => fitting_loops(map.code, self.job.isa, rows, stretch.len()),
                false => map.code.loops(0),
            },
            layers: 1,
            rows,
            columns: stretch.len(),
            rereads: stores_outputs && (self.lines.rereads || overwrites_lodger),
            prefetching: fetches_inputs,
            streaming: self.job.streaming && stores_outputs && !map.stores_terms(),
        };
        if let (Some(sum), Some(summing)) = (sum, direct.loops.summing)
            && !shortcut::may_pay(&map.code.interface, rows * stretch.len())
        {
            // SAFETY: as below. A map of a pass that folds stores no output.
            unsafe { self.map_and_sum(&direct, summing, &mut strips, sum, stretch) };
            return true;
        }
        let is_ragged_in_place = direct.rereads && stretch.len() & (direct.loops.step - 1) != 0;
        let extent = [rows, stretch.len()];
        let is_prepared = !is_ragged_in_place
            && prepares_rows(&map.code.interface, direct.loops, extent, &strips);
        let dtype_of = |link: usize| match map.sources[link] {
            Source::Port(port) => (self.dtype_of)(port.into()),
            _ => DType::U8,
        };
        // SAFETY: each strip is its source's over the stretch, and lies as the loops need. A step
        // loads the lodger before it stores the output, as it does an input in place.
        unsafe {
            if is_prepared {
                prepared::run(&direct, &mut strips);
            } else if !(direct.streaming && direct.stream_middles(&strips, &dtype_of)) {
                direct.run(&mut strips, &dtype_of);
            }
        }
        false
    }

    /// # Safety
    /// As for [`summing::run`], with the strips of the stretch. Those before it have been added.
    #[inline(never)]
    unsafe fn map_and_sum(
        &self,
        direct: &Direct,
        summing: SummingLoop,
        strips: &mut [Strip],
        sum: &Fold,
        stretch: &Range<usize>,
    ) {
        // SAFETY: the total has a value for each row, or the plan's levels for one long row.
        unsafe {
            summing::run(direct, summing, strips, |row, column, partials| {
                if self.lines.len <= RUN {
                    let totals = self.total(sum.total).cast::<f32>().add(row);
                    sum.folder.across(self.job.isa, partials, totals.cast());
                } else {
                    let start = stretch.start + column;
                    let run = start..self.lines.len.min(start + RUN);
                    self.fold_stretch(sum, partials, &run);
                }
            });
        }
    }

    /// The inputs of this tile are in the cache by now, so the map fetches those of the next.
    fn fetch_next_tile(&self, map: &Map, strips: &mut [Strip]) {
        for (strip, &source) in strips.iter_mut().zip(map.sources) {
            let is_input = |port: u8| self.lines.ports[usize::from(port)].role == Role::Input;
            let bytes = strip.column.unsigned_abs() * self.lines.len;
            if matches!(source, Source::Port(port) if is_input(port)) && bytes <= REVISITED_BYTES {
                strip.ahead = strip.row.wrapping_mul(self.tile.len() as isize);
            }
        }
    }

    /// Runs the pass's folds, but for one that its map has run if that `is_summed`.
    ///
    /// # Safety
    /// The stretch's terms have been written, and the stretches before it added.
    #[inline(always)]
    unsafe fn fold(&self, pass: &Pass, stretch: &Range<usize>, is_summed: bool) {
        let arrangement = self.plan.arrangement;
        for fold in pass.folds {
            if is_summed && matches!(fold.pairing, Pairing::Map) {
                continue;
            }
            let terms = self.values(fold.terms, stretch.start);
            let tile = Tile {
                terms,
                factors: match fold.factors == fold.terms {
                    true => terms,
                    false => self.values(fold.factors, stretch.start),
                },
                rows: arrangement.of_rows(stretch.len(), self.tile.len()),
                columns: arrangement.of_rows(self.tile.len(), stretch.len()),
                is_large: self.job.large,
            };
            let is_paired = || {
                let row_bytes = tile.columns * fold.folder.term_bytes;
                matches!(fold.pairing, Pairing::Minimum(..) | Pairing::Maximum)
                    && row_bytes >= RangeFolder::LEAST_ROW_BYTES
            };
            // SAFETY: the values are the folder's terms. A stretch is whole runs, or in lanes a
            // whole group that suits the folder.
            unsafe {
                if arrangement == Arrangement::Lanes {
                    fold.folder
                        .whole_columns(self.job.isa, &tile, self.total(fold.total));
                } else if is_paired() {
                    self.fold_pair(pass, fold, &tile, stretch.start == 0);
                } else if self.lines.len <= RUN {
                    fold.folder
                        .across(self.job.isa, &tile, self.total(fold.total));
                } else {
                    self.fold_stretch(fold, &tile, stretch);
                }
            }
        }
    }

    /// Runs both folds of a pair, if this is its minimum.
    ///
    /// # Safety
    /// As for [`Self::fold`], with the stretch's terms in the tile, whose rows suit a range folder.
    #[inline(never)]
    unsafe fn fold_pair(&self, pass: &Pass, fold: &Fold, tile: &Tile, is_first: bool) {
        let Pairing::Minimum(both, other) = fold.pairing else {
            return;
        };
        let isa = self.job.isa;
        let totals = [fold.total, other];
        // Only a tile of one group has later stretches, and its totals have a second level for those.
        let level = usize::from(!is_first) * fold.folder.total_bytes;
        let of_stretch = |total: u16| self.total(total).wrapping_add(level);
        // SAFETY: each of the two totals has room for the tile's groups on that level.
        unsafe {
            both.across(isa, tile, totals.map(of_stretch));
            if is_first {
                return;
            }
            for own in pass.folds.iter().filter(|own| totals.contains(&own.total)) {
                own.folder
                    .merge(isa, self.total(own.total), of_stretch(own.total), 1);
            }
        }
    }

    /// # Safety
    /// As for [`Self::fold`], with the stretch's terms in the tile, which is one group.
    #[inline(never)]
    unsafe fn fold_stretch(&self, fold: &Fold, tile: &Tile, stretch: &Range<usize>) {
        let folding = Folding {
            isa: self.job.isa,
            folder: &fold.folder,
            arrangement: Arrangement::Lines,
            groups: 1,
            levels: self.total(fold.total),
            level_bytes: fold.folder.total_bytes,
            partials: null_mut(),
            width: 0,
        };
        // SAFETY: the total has the plan's levels.
        unsafe { folding.add(tile, stretch.start, stretch.end == self.lines.len) };
    }

    /// Returns whether every search has found every group's key.
    ///
    /// # Safety
    /// The stretch's terms have been written, and the stretches before it searched.
    #[inline(never)]
    unsafe fn search(&self, pass: &Pass, stretch: &Range<usize>) -> bool {
        let searching = Searching {
            isa: self.job.isa,
            arrangement: self.plan.arrangement,
            groups: self.tile.len(),
            total: &|total| self.total(total),
            total_bytes: self.lines.passes.totals,
        };
        let values = |values, _| self.values(values, stretch.start);
        let mut all_found = true;
        for search in pass.searches {
            // SAFETY: each total has room for a value of each group, and the values hold the stretch.
            unsafe {
                if stretch.start == 0 {
                    searching::start(self.total(search.position), searching.groups);
                }
                all_found &= searching.run(search, stretch, &values);
            }
        }
        all_found
    }
}
