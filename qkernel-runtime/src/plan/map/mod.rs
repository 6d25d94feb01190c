//! Chooses how a program covers a space.
//!
//! Each way is a loop and a shape of row. They are tried from the likeliest on, and the search stops
//! when one is so near the ideal that looking further would cost more than it could save. A permuted
//! or a slim loop needs no search, since it is far ahead wherever it pays.

mod short_rows;

use core::ops::ControlFlow;

use super::cost::{self, LONG_ROW};
use super::direct::PREPARED_UP_TO_COLUMNS;
use super::feed::{Feed, Params, Rows, is_constant};
use super::shortcut::{
    Lookup, Method, Shortcut, prepares_estimate, repays_estimate, repays_varying_estimate,
};
use super::space::Space;
use super::tiling::{Tiling, transposes_along};
use crate::abi::code::{Code, Loops};
use crate::abi::frame::MAX_STEP;
use crate::abi::interface::{Access, Interface};
use crate::isa::Isa;
use crate::options::Strategy;

/// Rows are joined until they are this many steps long, so that their last step wastes little.
const STEPS_PER_JOINED_ROW: usize = 4;
/// A call to a loop should cover this many elements, or its setup shows.
const ELEMENTS_PER_CALL: usize = 2048;
/// It may cover as few as these, if it then follows memory and its params stay the same.
const ELEMENTS_PER_BLOCK: usize = 640;
/// The cycles that weighing the other ways takes.
const SEARCH_CYCLES: f32 = 150.0;
/// A way within this factor of the ideal is as good as the estimates can tell.
const NEAR_IDEAL: f32 = 1.15;
/// The room that a forced [`Strategy::Buffered`] plans for, so that short calls have many tiles.
const FORCED_ROOM: usize = 3 << 10;

/// What a plan is for.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) code: &'static Code,
    /// Simplified, not empty, and with a track for each link.
    pub(crate) space: &'a Space<'a>,
    /// The widest instruction set that may run.
    pub(crate) isa: Isa,
    /// The bytes that buffers may take.
    pub(crate) room: usize,
    /// Whether results are to be stored past the caches.
    pub(crate) streams: bool,
    pub(crate) forced: Option<Strategy>,
}

/// How a program covers a space, with the feeds that were planned beside it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) method: Method,
    pub(crate) rows: Rows,
    pub(crate) tiling: Tiling,
}

/// A loop, and how many dimensions make up its row.
#[derive(Clone, Copy)]
struct Way {
    interface: &'static Interface,
    loops: &'static Loops,
    joined: usize,
}

/// A search for the cheapest way.
struct Search {
    /// The cycles at which it stops.
    good_enough: f32,
    /// A bit for each way, in the order of weighing, whose buffers do not fit.
    too_large: u32,
    /// The bit of the next way.
    next: u32,
    cycles: f32,
    best: Option<Weighed>,
}

#[derive(Clone, Copy)]
struct Weighed {
    way: Way,
    rows: Rows,
    bit: u32,
}

impl Plan {
    /// Also fills `feeds`, which has one for each link.
    #[inline]
    pub(crate) fn new(request: &Request, feeds: &mut [Feed]) -> Self {
        let forced = request.forced_plan(feeds);
        let forced = forced.filter(|plan| plan.tiling.bytes <= request.room);
        let plan = forced.or_else(|| request.permuted(feeds));
        let plan = plan.or_else(|| request.slim(feeds));
        let mut plan = plan.unwrap_or_else(|| request.cheapest(feeds));
        let has_shortcut = !matches!(plan.method.shortcut, Shortcut::None);
        if plan.rows.len >= MAX_STEP && plan.rows.params == Params::Uniform && !has_shortcut {
            plan.method.shortcut = request.shortcut(&plan);
        }
        plan
    }

    /// Whether the whole space is one frame, whose links are all taken where they lie.
    pub(crate) fn is_one_frame(&self, space: &Space, feeds: &[Feed]) -> bool {
        let are_direct = feeds.iter().all(|&feed| feed == Feed::Direct);
        are_direct
            && space.rank <= 2
            && self.rows.joined == 1
            && self.rows.params == Params::Uniform
    }
}

impl Request<'_> {
    fn way(&self, loops: &'static Loops, joined: usize) -> Way {
        Way {
            interface: &self.code.interface,
            loops,
            joined,
        }
    }

    /// The ways that take some inputs as params.
    #[inline]
    fn constant_row_ways(&self) -> impl Iterator<Item = Way> {
        self.code.for_constant_rows.into_iter().flat_map(|code| {
            code.loops_within(self.isa.vector_bits()).map(|loops| Way {
                interface: &code.interface,
                loops,
                joined: 1,
            })
        })
    }

    /// The plan that a test asks for, if the space allows it.
    #[inline]
    fn forced_plan(&self, feeds: &mut [Feed]) -> Option<Plan> {
        let bits = self.isa.vector_bits();
        let widest = self.code.loops(bits);
        let way = match self.forced? {
            Strategy::JoinedRows | Strategy::Buffered => {
                self.way(widest, self.dims_to_join(widest))
            }
            Strategy::ConstantRows => self
                .constant_row_ways()
                .find(|&way| self.rows(way, feeds).is_some())?,
            Strategy::Permuted => return self.permuted(feeds),
            Strategy::Slim => return self.slim(feeds),
            _ => self.way(widest, 1),
        };
        self.lay_out(way, feeds)
    }

    /// Tiling takes as long as weighing, so only the winner is tiled. It nearly always fits.
    fn cheapest(&self, feeds: &mut [Feed]) -> Plan {
        let widest = self.code.loops(self.isa.vector_bits());
        let ideal = cost::per_element(&self.code.interface, widest) * self.space.elements() as f32;
        let mut too_large = 0;
        loop {
            let mut search = Search {
                good_enough: ideal * NEAR_IDEAL + SEARCH_CYCLES,
                too_large,
                next: 1,
                cycles: f32::INFINITY,
                best: None,
            };
            let has_stopped_early = self.weigh_all(&mut search, feeds).is_break();
            let Some(Weighed { way, rows, bit }) = search.best else {
                let plan = self.lay_out(self.way(self.code.loops(0), 1), feeds);
                return plan.expect("the scalar loop takes any space");
            };
            if !has_stopped_early {
                // The feeds are those of the last way that was weighed.
                self.fill_feeds(way.interface, &rows, feeds);
            }
            let plan = self.with_rows(way, rows, feeds);
            if plan.tiling.bytes <= self.room {
                return plan;
            }
            too_large |= bit;
        }
    }

    fn weigh_all(&self, search: &mut Search, feeds: &mut [Feed]) -> ControlFlow<()> {
        let bits = self.isa.vector_bits();
        let len = self.space.lens[0];
        for code in self.code.for_constant_rows.into_iter().chain([self.code]) {
            let fits = |loops: &&Loops| (2..=len).contains(&loops.step);
            for loops in code.loops_within(bits).filter(fits) {
                let way = Way {
                    interface: &code.interface,
                    loops,
                    joined: 1,
                };
                self.weigh(way, search, feeds)?;
                // A narrower loop only gains by wasting less of its last step.
                if len & (loops.step - 1) == 0 {
                    break;
                }
            }
        }
        let widest = self.code.loops(bits);
        let joined = self.way(widest, self.dims_to_join(widest));
        if joined.joined > 1 || widest.step > len {
            self.weigh(joined, search, feeds)?;
        }
        self.weigh(self.way(self.code.loops(0), 1), search, feeds)
    }

    /// Notes a way if it is the best so far, and ends the search if it is good enough.
    fn weigh(&self, way: Way, search: &mut Search, feeds: &mut [Feed]) -> ControlFlow<()> {
        let bit = search.next;
        search.next <<= 1;
        let len = self.space.elements_within(way.joined);
        let row_count = self.space.elements() as f32 / len as f32;
        let in_loop = cost::row(way.interface, way.loops, len) * row_count;
        if in_loop >= search.cycles || search.too_large & bit != 0 {
            return ControlFlow::Continue(());
        }
        let Some(rows) = self.rows(way, feeds) else {
            return ControlFlow::Continue(());
        };
        let cycles = in_loop + cost::feeding(self.space, way.interface, way.loops, &rows, feeds);
        if cycles < search.cycles {
            search.cycles = cycles;
            search.best = Some(Weighed { way, rows, bit });
        }
        match search.cycles <= search.good_enough {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    /// Rows of several steps still gain by joining, if they would start within registers.
    fn dims_to_join(&self, loops: &Loops) -> usize {
        let mut joined = 1;
        let mut len = self.space.lens[0];
        let is_ragged = len & (loops.step - 1) != 0 && !self.space.has_blocks();
        if is_ragged && len < LONG_ROW && self.space.rank > 1 {
            len *= self.space.lens[1];
            joined = 2;
        }
        let is_short = |len: usize| len < STEPS_PER_JOINED_ROW * loops.step;
        while joined < self.space.rank && is_short(len) {
            len *= self.space.lens[joined];
            joined += 1;
        }
        joined
    }

    fn lay_out(&self, way: Way, feeds: &mut [Feed]) -> Option<Plan> {
        let rows = self.rows(way, feeds)?;
        Some(self.with_rows(way, rows, feeds))
    }

    fn with_rows(&self, way: Way, rows: Rows, feeds: &[Feed]) -> Plan {
        let room = if rows.buffers_all {
            FORCED_ROOM.min(self.room)
        } else {
            self.room
        };
        let mut method = Method {
            forced: self.forced,
            interface: way.interface,
            loops: way.loops,
            shortcut: Shortcut::None,
            rereads: self.rereads(),
        };
        if rows.params != Params::Uniform && self.estimates_from_buffer(way) {
            method.shortcut = Shortcut::Estimate;
            let tiling = Tiling::new(self.space, &method, &rows, feeds, room);
            let is_forced = self.forced == Some(Strategy::Estimate);
            if tiling.bytes <= room && (is_forced || self.reuses_params(way, &rows, &tiling)) {
                return Plan {
                    method,
                    rows,
                    tiling,
                };
            }
            method.shortcut = Shortcut::None;
        }
        let tiling = Tiling::new(self.space, &method, &rows, feeds, room);
        Plan {
            method,
            rows,
            tiling,
        }
    }

    fn rereads(&self) -> bool {
        self.space.tracks.iter().any(|track| track.is_reread)
    }

    /// Whether a way has an estimate that may take its hoisted values from a buffer.
    fn estimates_from_buffer(&self, way: Way) -> bool {
        let has_loops = way
            .loops
            .estimate
            .is_some_and(|estimate| estimate.varying.is_some());
        let is_wanted = match self.forced {
            None => self.space.elements() >= ELEMENTS_PER_CALL,
            Some(strategy) => strategy != Strategy::SingleRows,
        };
        has_loops && is_wanted && !self.rereads()
    }

    /// Whether each value in a buffer of hoisted values serves enough elements to repay an
    /// estimate's work on it.
    fn reuses_params(&self, way: Way, rows: &Rows, tiling: &Tiling) -> bool {
        if rows.params == Params::Prepared {
            return repays_estimate(rows.len);
        }
        let move_by_row = self.params_move(way.interface, rows.dim);
        let is_whole_row =
            rows.dim >= rows.joined && tiling.chunk == self.space.lens[rows.joined - 1];
        let sharing = if is_whole_row {
            self.space.lens[rows.dim]
        } else {
            tiling.rows
        };
        !move_by_row && repays_varying_estimate(way.interface, way.loops, sharing)
    }

    /// The rows of a way, and each link's feed. `None` if its params vary and it has no such loop.
    #[inline]
    fn rows(&self, way: Way, feeds: &mut [Feed]) -> Option<Rows> {
        let space = self.space;
        let links = space.tracks.iter().zip(way.interface.links);
        let mut params = links.filter(|(_, link)| link.access == Access::Param);
        let len = space.elements_within(way.joined);
        let mut rows = Rows {
            joined: way.joined,
            len,
            step: way.loops.step,
            params: Params::Uniform,
            dim: self.row_dim(way.joined, len),
            buffers_all: self.forced == Some(Strategy::Buffered),
        };
        if params.any(|(track, _)| !is_constant(track, way.joined)) {
            way.loops.varying?;
            rows.params = Params::Varying;
        } else if self.params_move(way.interface, rows.dim) && self.prepares(way, &rows) {
            rows.params = Params::Prepared;
        }
        self.fill_feeds(way.interface, &rows, feeds);
        if way.joined > 1 && len > ELEMENTS_PER_CALL && self.repeats_along_row(way, feeds) {
            rows.dim = way.joined - 1;
            self.fill_feeds(way.interface, &rows, feeds);
        } else if rows.skip_dims() && self.suits_layers(way, &rows, feeds) {
            rows.dim = way.joined;
        }
        Some(rows)
    }

    fn fill_feeds(&self, interface: &Interface, rows: &Rows, feeds: &mut [Feed]) {
        let links = self.space.tracks.iter().zip(interface.links);
        for (feed, (track, &link)) in feeds.iter_mut().zip(links) {
            *feed = rows.feed(self.space, track, link);
        }
    }

    /// Whether few rows do better as the layers of one call, in the order of memory, than by
    /// skipping to a longer dimension. That takes a vector loop with nothing to do between layers.
    fn suits_layers(&self, way: Way, rows: &Rows, feeds: &[Feed]) -> bool {
        let interface = way.interface;
        let is_plain = rows.step > 1 && !interface.has_shortcut;
        let hoists = rows.params != Params::Uniform && !interface.hoisted.is_empty();
        let would_repeat_work = interface.hoisted_cost > 0
            && self.params_move(interface, way.joined)
            && !self.params_move(interface, rows.dim);
        let are_direct = feeds.iter().all(|&feed| feed == Feed::Direct);
        is_plain && are_direct && self.has_long_layers(way) && !hoists && !would_repeat_work
    }

    /// Whether a row and the next two dimensions make a frame that is worth a call.
    fn has_long_layers(&self, way: Way) -> bool {
        let space = self.space;
        let dims = way.joined + 2;
        dims <= space.rank
            && !space.has_blocks()
            && space.elements_within(dims) >= ELEMENTS_PER_CALL
    }

    /// Whether any param differs along `dim`.
    #[inline]
    fn params_move(&self, interface: &Interface, dim: usize) -> bool {
        let mut links = self.space.tracks.iter().zip(interface.links);
        links.any(|(track, link)| link.access == Access::Param && track.strides[dim] != 0)
    }

    /// Whether every buffer would hold the same for each chunk of a joined row. The chunks can then
    /// be the rows of one tile.
    fn repeats_along_row(&self, way: Way, feeds: &[Feed]) -> bool {
        let mut fed = self.space.tracks.iter().zip(feeds);
        fed.all(|(track, feed)| {
            matches!(feed, Feed::Direct | Feed::Tail) || track.strides[way.joined - 1] == 0
        })
    }

    #[inline]
    fn prepares(&self, way: Way, rows: &Rows) -> bool {
        let is_gathered = |link: usize| !matches!(self.space.tracks[link].strides[rows.dim], 0 | 1);
        let pays =
            rows.len <= PREPARED_UP_TO_COLUMNS && way.interface.gains_by_preparing(is_gathered);
        let is_forced = self.forced == Some(Strategy::PreparedRows);
        let for_exact = way.loops.prepare.is_some() && (pays || is_forced);
        let wants_estimate = prepares_estimate(rows.len) || self.forced == Some(Strategy::Estimate);
        let for_estimate = self.estimates_from_buffer(way) && wants_estimate;
        rows.dim >= rows.joined
            && self.space.lens[rows.dim] >= rows.step
            && (for_exact || for_estimate)
    }

    /// The dimension that leads from one row of `len` to the next: the last of the row's own if no
    /// other is left.
    #[inline]
    fn row_dim(&self, joined: usize, len: usize) -> usize {
        let space = self.space;
        if joined + 1 >= space.rank {
            return space.rank - 1;
        }
        let outer = joined..space.rank;
        let transposes = |&dim: &usize| {
            space
                .tracks
                .iter()
                .any(|track| transposes_along(track, dim))
        };
        let is_long = |&dim: &usize| len * space.lens[dim] >= ELEMENTS_PER_CALL;
        let transposed = outer.clone().filter(is_long).find(transposes);
        let params_move = |dim: usize| self.params_move(&self.code.interface, dim);
        let is_block = len * space.lens[joined] >= ELEMENTS_PER_BLOCK
            && !params_move(joined)
            && params_move(joined + 1);
        let long = transposed.or(is_block.then_some(joined));
        let long = long.or_else(|| outer.clone().find(is_long));
        let longest = || outer.rev().max_by_key(|&dim| space.lens[dim]);
        long.or_else(longest).unwrap_or(joined)
    }

    fn shortcut(&self, plan: &Plan) -> Shortcut {
        let method = &plan.method;
        let lookup = || self.lookup(plan);
        let shortcut = match self.forced {
            Some(Strategy::Table) => lookup().map(Shortcut::Table),
            Some(Strategy::Line) => lookup().map(|lookup| {
                let fits_line = lookup.may_be_line(plan.method.interface);
                Shortcut::Table(Lookup {
                    fits_line,
                    ..lookup
                })
            }),
            Some(Strategy::Estimate) => method.can_estimate().then_some(Shortcut::Estimate),
            Some(Strategy::Shuffle) => method.can_shuffle().then_some(Shortcut::Shuffle),
            Some(Strategy::SingleRows) => None,
            _ => {
                let sharing = self.elements_sharing_params(plan.method.interface);
                Some(method.best_shortcut(plan.rows.len, sharing, lookup))
            }
        };
        shortcut.unwrap_or(Shortcut::None)
    }

    fn lookup(&self, plan: &Plan) -> Option<Lookup> {
        let lookup = Lookup::new(plan.method.interface, |link| self.space.tracks[link].dtype)?;
        let input = usize::from(lookup.input);
        let has_tabler = plan.method.loops.stand_in.table.is_some();
        (has_tabler && !is_constant(&self.space.tracks[input], plan.rows.joined)).then_some(lookup)
    }

    /// How many elements in a run have the same params.
    fn elements_sharing_params(&self, interface: &Interface) -> usize {
        let links = self.space.tracks.iter().zip(interface.links);
        let params = links.filter(|(_, link)| link.access == Access::Param);
        let are_same = |&dim: &usize| params.clone().all(|(track, _)| track.strides[dim] == 0);
        let dims = (0..self.space.rank).take_while(are_same);
        dims.map(|dim| self.space.lens[dim]).product()
    }
}
