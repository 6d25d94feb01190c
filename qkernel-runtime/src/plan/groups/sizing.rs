//! Chooses how a tile's groups lie, how many it has, and how many positions it takes at once.

use super::numbering::Grouped;
use crate::abi::routine::{Fold, Pass, Passes, Port, Values};
use crate::fold::{MAX_TERMS, PARTIALS, RUN};
use crate::options::Strategy;
use crate::plan::pieces::cuts_between_bytes;
use crate::plan::space::Space;
use crate::plan::track::Track;
use crate::simd::CACHE_LINE;

/// The most positions that one call to a fold takes.
pub(crate) const LONGEST_STRETCH: usize = MAX_TERMS;
/// A tile that is read in several passes should stay in a small second-level cache, with its results.
/// One that kept to the first level would spend a quarter of its time on setting up its maps.
const CACHED_BYTES: usize = 64 << 10;
/// More groups in a tile would hide no more of its overhead.
pub(super) const MOST_GROUPS: usize = 2048;
/// Groups side by side fill vectors, and are worth a tile, from this many elements.
const LEAST_SIDE_BY_SIDE: usize = 256;
/// With fewer groups side by side, a fold that is free to reorder takes several positions at once.
const WIDE_ENOUGH: usize = 64;
/// Positions in a stretch of groups side by side: each partial then takes eight values in a register.
const SIDE_BY_SIDE_STRETCH: usize = 8 * PARTIALS;

/// Threads that share positions take at most this many groups at a time.
pub(crate) const MOST_SHARED_GROUPS: usize = WIDE_ENOUGH;
/// The room for all of their pieces' totals, which leaves the stack enough for a tile.
const SHARED_TOTAL_BYTES: usize = 16 << 10;

/// How a tile lies in the buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrangement {
    /// A group's positions are adjacent.
    Lines,
    /// Groups are side by side, one in each lane.
    Lanes,
}

impl Arrangement {
    /// Of something for positions and the same for groups, the one that a fold's rows go by.
    #[inline]
    pub(crate) fn of_rows<T>(self, for_positions: T, for_groups: T) -> T {
        match self {
            Self::Lines => for_groups,
            Self::Lanes => for_positions,
        }
    }
}

/// How the passes cover a space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GroupPlan {
    pub(crate) grouped: Grouped,
    pub(crate) arrangement: Arrangement,
    /// The dimension along which a tile has its groups.
    pub(crate) dim: usize,
    /// The most groups in a tile.
    pub(crate) groups: usize,
    /// The most positions taken at once: all, or a power of two from [`PARTIALS`] on.
    pub(crate) stretch: usize,
    /// Each total has room for this many values a group, in which the sums of runs are paired.
    pub(crate) levels: usize,
    /// The bytes of the widest channel that folds cannot read where it lies.
    pub(crate) staged_bytes: usize,
    pub(crate) has_index: bool,
    /// Whether a float sum in lanes takes a whole run at once, and so needs no rows of partials.
    takes_runs: bool,
}

/// What a plan is for.
#[derive(Clone, Copy)]
pub(crate) struct GroupRequest<'a> {
    pub(crate) passes: &'static Passes,
    pub(crate) ports: &'a [Port],
    pub(crate) space: &'a Space<'a>,
    pub(crate) grouped: Grouped,
    /// The track that is read most.
    pub(crate) lead: usize,
    /// The bytes that terms, totals and partials may take.
    pub(crate) room: usize,
    pub(crate) forced: Option<Strategy>,
}

impl GroupPlan {
    pub(crate) fn new(request: &GroupRequest) -> Self {
        let GroupRequest {
            space,
            grouped,
            passes,
            ..
        } = *request;
        let arrangement = request.arrangement();
        let mut plan = Self {
            grouped,
            arrangement,
            dim: request.tile_dim(arrangement),
            groups: 1,
            stretch: grouped.len.max(1),
            levels: levels_for(grouped.len),
            staged_bytes: 0,
            has_index: passes.has_index,
            takes_runs: grouped.len <= PARTIALS,
        };
        for values in passes.passes.iter().flat_map(values_read) {
            if let Values::Channel { port, .. } = values {
                let track = &space.tracks[usize::from(port)];
                if !plan.reads_in_place(track) {
                    plan.staged_bytes = plan.staged_bytes.max(track.bytes());
                }
            }
        }
        match arrangement {
            Arrangement::Lines => plan.size_lines(request),
            Arrangement::Lanes => plan.size_lanes(request),
        }
        plan
    }

    /// The plan for threads that each take `size` positions of at most `groups` groups.
    pub(crate) fn for_sharing(self, groups: usize, size: usize) -> Self {
        Self {
            groups: self.groups.min(groups),
            // Terms do not last, since another thread may take the next pass.
            stretch: if self.keeps_terms() {
                size
            } else {
                self.stretch
            },
            ..self
        }
    }

    /// Whether a fold can take a track's values where they lie.
    pub(crate) fn reads_in_place(&self, track: &Track) -> bool {
        let adjacent = match self.arrangement {
            Arrangement::Lines => 0,
            Arrangement::Lanes => self.dim,
        };
        self.grouped.position_dims == 1 && track.strides[adjacent] == 1
    }

    /// Whether terms last from pass to pass.
    pub(crate) fn keeps_terms(&self) -> bool {
        self.stretch >= self.grouped.len
    }

    /// The partials that each group needs for a fold, or 0 if they stay in registers.
    pub(crate) fn partials(&self, fold: &Fold) -> usize {
        let is_ordered = fold.folder.is_ordered;
        match self.arrangement {
            Arrangement::Lines if is_ordered && self.stretch < RUN.min(self.grouped.len) => {
                PARTIALS
            }
            Arrangement::Lines => 0,
            Arrangement::Lanes if is_ordered && self.takes_runs => 0,
            Arrangement::Lanes if is_ordered => PARTIALS,
            Arrangement::Lanes if self.groups < WIDE_ENOUGH && self.grouped.len > 2 * PARTIALS => {
                PARTIALS
            }
            Arrangement::Lanes => 1,
        }
    }

    /// The bytes of one group's partials, in the pass that has the most.
    pub(crate) fn partial_bytes(&self, passes: &Passes) -> usize {
        let of_fold = |fold: &Fold| self.partials(fold) * fold.folder.total_bytes;
        let of_pass = |pass: &Pass| pass.folds.iter().map(of_fold).sum();
        passes.passes.iter().map(of_pass).max().unwrap_or(0)
    }

    /// The bytes of buffer for each element of a tile. Two channels may be staged at once.
    fn element_bytes(&self, passes: &Passes) -> usize {
        passes.term_bytes() + 2 * self.staged_bytes
    }

    fn group_bytes(&self, passes: &Passes) -> usize {
        self.levels * passes.total_bytes() + self.partial_bytes(passes)
    }

    /// The bytes of all of a tile's buffers.
    pub(crate) fn bytes(&self, passes: &Passes) -> usize {
        let per_group = self.group_bytes(passes) + self.stretch * self.element_bytes(passes);
        let index = if self.has_index {
            self.stretch * size_of::<u32>()
        } else {
            0
        };
        let buffers = passes.terms.len() + passes.totals.len() + 6;
        self.groups * per_group + index + buffers * (CACHE_LINE + size_of::<usize>())
    }

    /// Halves the stretch until the tile fits, or is the least that folds take.
    fn shorten(&mut self, request: &GroupRequest, longest: usize) {
        let is_forced = request.forced == Some(Strategy::Stretches);
        while self.stretch > PARTIALS
            && (self.stretch > longest || is_forced || self.bytes(request.passes) > request.room)
        {
            self.stretch = (self.stretch.next_power_of_two() / 2).min(longest);
        }
    }

    /// The most groups whose buffers fit.
    fn groups_within(&self, request: &GroupRequest) -> usize {
        let one = Self { groups: 1, ..*self }.bytes(request.passes);
        let none = Self { groups: 0, ..*self }.bytes(request.passes);
        let most = request.room.saturating_sub(none) / (one - none).max(1);
        most.min(MOST_GROUPS)
    }

    fn size_lines(&mut self, request: &GroupRequest) {
        self.shorten(request, LONGEST_STRETCH);
        let available = request.space.lens[self.dim];
        if self.grouped.len > RUN.min(self.stretch) || available == 1 {
            return;
        }
        let mut groups = self.groups_within(request);
        let visits = request
            .passes
            .passes
            .iter()
            .filter(|pass| visits_elements(pass));
        if visits.count() > 1 {
            let bytes =
                request.space.tracks[request.lead].bytes() * request.ports[request.lead].channels();
            groups = groups.min(CACHED_BYTES / (bytes * self.stretch));
        }
        self.groups = whole_vectors(groups, available);
    }

    /// Rows of partials leave room for few columns, and memory is slow in such short pieces. A sum
    /// that only reads its operands can do without them.
    fn gains_by_whole_runs(&self, request: &GroupRequest) -> bool {
        let passes = request.passes;
        let mut folds = passes.passes.iter().flat_map(|pass| pass.folds);
        let only_sums = is_read_once(passes) && folds.any(|fold| fold.folder.is_ordered);
        let is_wide = request.space.lens[self.dim] > 4 * WIDE_ENOUGH;
        let is_long = self.grouped.len > PARTIALS;
        only_sums && is_wide && is_long && self.staged_bytes == 0 && !self.has_index
    }

    fn size_lanes(&mut self, request: &GroupRequest) {
        let available = request.space.lens[self.dim];
        self.groups = available.min(WIDE_ENOUGH);
        let longest = if available > WIDE_ENOUGH {
            SIDE_BY_SIDE_STRETCH
        } else {
            RUN
        };
        if self.gains_by_whole_runs(request) {
            self.takes_runs = true;
            self.stretch = self.stretch.min(RUN);
            self.levels += PARTIALS.ilog2() as usize;
        } else {
            self.shorten(request, longest);
        }
        self.groups = whole_vectors(self.groups_within(request), available);
        // Fewer groups may need more partials each.
        self.groups = whole_vectors(self.groups_within(request), self.groups);
    }
}

impl GroupRequest<'_> {
    /// The positions in each of about `wanted` pieces, if there are too few groups to share.
    pub(crate) fn shared_positions(&self, wanted: usize) -> Option<usize> {
        let Grouped { position_dims, len } = self.grouped;
        let space = self.space;
        let groups: usize = space.lens[position_dims..space.rank].iter().product();
        let tiles = self
            .arrangement()
            .of_rows(groups.div_ceil(WIDE_ENOUGH), groups);
        let most_pieces = SHARED_TOTAL_BYTES
            / (self.passes.total_bytes().max(1) * groups.min(MOST_SHARED_GROUPS));
        let pieces = (wanted / tiles).min(most_pieces.saturating_sub(1));
        let size = len.div_ceil(RUN * pieces.max(1)).next_power_of_two() * RUN;
        let mut packed = space
            .tracks
            .iter()
            .filter(|track| track.is_result && track.is_packed());
        // A piece starts at a whole number of runs, and so of bytes, along a single line.
        let keeps_bytes = packed.all(|track| {
            let is_reduced = track.strides[..position_dims]
                .iter()
                .all(|&stride| stride == 0);
            is_reduced || (groups == 1 && position_dims == 1 && cuts_between_bytes(space, track, 0))
        });
        (pieces >= 4 && size < len && keeps_bytes).then_some(size)
    }

    fn arrangement(&self) -> Arrangement {
        let Grouped { position_dims, len } = self.grouped;
        let side_by_side = self.space.lens[position_dims];
        let strides = &self.space.tracks[self.lead].strides;
        let distance = |dim: usize| strides[dim].unsigned_abs();
        let are_nearest = (0..position_dims).all(|dim| distance(position_dims) < distance(dim));
        let are_all = self.space.rank == position_dims + 1;
        let fill_tile = are_all || side_by_side.saturating_mul(len) >= LEAST_SIDE_BY_SIDE;
        match self.forced {
            Some(Strategy::Lines) => Arrangement::Lines,
            Some(Strategy::Lanes) => Arrangement::Lanes,
            _ if side_by_side > 1 && are_nearest && fill_tile => Arrangement::Lanes,
            _ => Arrangement::Lines,
        }
    }

    /// The first dimension of groups that fills a tile, or else the longest.
    fn tile_dim(&self, arrangement: Arrangement) -> usize {
        let dims = self.grouped.position_dims..self.space.rank;
        if arrangement == Arrangement::Lanes {
            return dims.start;
        }
        let fills = |&dim: &usize| self.space.lens[dim].saturating_mul(self.grouped.len) >= RUN / 2;
        let longest = || dims.clone().rev().max_by_key(|&dim| self.space.lens[dim]);
        dims.clone()
            .find(fills)
            .or_else(longest)
            .unwrap_or(dims.start)
    }
}

/// The values that a total needs room for, to pair the sums of the runs of a group of `len`.
#[inline]
pub(super) fn levels_for(len: usize) -> usize {
    2 + len.div_ceil(RUN).max(1).ilog2() as usize
}

/// Up to `most` of the `available` groups, in whole vectors where there are enough.
pub(super) fn whole_vectors(most: usize, available: usize) -> usize {
    match most {
        _ if most >= available => available,
        64.. => most - most % 64,
        _ => 1 << most.max(1).ilog2(),
    }
}

/// Whether a pass touches the elements at all.
#[inline]
pub(crate) fn visits_elements(pass: &Pass) -> bool {
    visits(pass) > 0
}

/// How many loops of a pass go over the elements.
#[inline]
pub(super) fn visits(pass: &Pass) -> usize {
    pass.elements.len() + pass.folds.len() + pass.searches.len()
}

pub(super) fn is_read_once(passes: &Passes) -> bool {
    passes.passes.iter().map(visits).sum::<usize>() == 1
}

fn values_read(pass: &Pass) -> impl Iterator<Item = Values> {
    let folded = pass
        .folds
        .iter()
        .flat_map(|fold| [fold.terms, fold.factors]);
    let searched = pass.searches.iter().flat_map(|search| {
        let picked = search.picks.iter().map(|&(values, _)| values);
        picked.chain([search.keys])
    });
    folded.chain(searched)
}
