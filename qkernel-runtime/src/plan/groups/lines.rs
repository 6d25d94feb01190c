//! Groups that are rows or columns of their operands, and so need no copy and no plan for each map.

use super::sizing::{
    Arrangement, LONGEST_STRETCH, MOST_GROUPS, is_read_once, levels_for, visits, visits_elements,
    whole_vectors,
};
use crate::abi::frame::Strip;
use crate::abi::routine::{Delivered, Pass, Passes, Port, Role};
use crate::fold::{PARTIALS, RUN};
use crate::isa::cpu::{self, Family};
use crate::plan::direct::{MOST_LINKS, lies_for_vectors};
use crate::plan::shortcut::prepares_estimate;
use crate::simd::CACHE_LINE;

/// A tile that is read in several passes should stay in half of a small first-level cache.
const CACHED_BYTES: usize = 16 << 10;
/// On Zen, and from Ice Lake on, the second level is fast enough. A tile of several long rows shares
/// the work on them and hides the latency of their sums. One of a large call leaves room for the next.
const SECOND_LEVEL_BYTES: usize = 256 << 10;
/// Terms that are folded at once stay in the first level, among the inputs that stream through it.
const PASSING_TERM_BYTES: usize = 8 << 10;
/// Shorter groups may gain by a planned map, which can join them into longer rows.
const LONG: usize = 128;
/// A shorter group's partials take about as long to fold as its terms.
const LEAST_SUMMED_IN_A_MAP: usize = 4 * PARTIALS;
/// Up to so many elements in groups that fill a vector, planning would take longer than it saves.
const FEW_ELEMENTS: usize = 8192;
const FILLS_A_VECTOR: usize = 16;
/// So many are one tile, whatever the caches.
const ONE_TILE: usize = 2048;
/// As [`FEW_ELEMENTS`], for scalar code.
const FEW_SCALARS: usize = 128;

/// A call's ports, with a row for each group.
#[derive(Clone, Copy)]
pub(crate) struct Lines<'a> {
    pub(crate) passes: &'static Passes,
    pub(crate) ports: &'a [Port],
    /// One for each port. Params have been widened.
    pub(crate) strips: &'a [Strip],
    pub(crate) groups: usize,
    /// The positions in a group, at least 1.
    pub(crate) len: usize,
    /// Whether the first result is read too.
    pub(crate) rereads: bool,
    /// As for the job.
    pub(crate) large: bool,
    pub(crate) streaming: bool,
}

/// A term that is kept in an output until the last pass overwrites it. It then takes no cache
/// besides the output's, and fetching the output's lines overlaps the work on the term.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lodger {
    pub(crate) term: u16,
    pub(crate) port: u8,
}

/// How the passes cover some [`Lines`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinePlan {
    /// The most groups in a tile. It is 1 if they are longer than a run.
    pub(crate) groups: usize,
    /// The positions that buffers hold of each: all, or a power of two of runs.
    pub(crate) stretch: usize,
    pub(crate) levels: usize,
    pub(crate) lodger: Option<Lodger>,
    pub(crate) delivered: Option<Delivered>,
    /// Whether every port's columns lie as vector loops need.
    pub(crate) are_adjacent: bool,
    /// How the ports that are folded lie. Terms always lie as lines.
    pub(crate) arrangement: Arrangement,
    /// The bytes of buffer for each element of a tile, but for its index.
    term_bytes: usize,
    /// The bytes of buffer for each of its groups.
    total_bytes: usize,
}

impl LinePlan {
    /// All the lines as one tile, which has yet to be [fitted](Self::fit).
    #[inline]
    pub(crate) fn whole(lines: &Lines) -> Self {
        Self {
            groups: lines.groups,
            stretch: lines.len,
            levels: 1,
            lodger: None,
            delivered: lines.delivered(),
            are_adjacent: false,
            arrangement: Arrangement::Lines,
            term_bytes: lines.passes.term_bytes(),
            total_bytes: lines.passes.total_bytes(),
        }
    }

    /// Cuts the tile down to the caches and to `room`, and returns the scratch that it then takes.
    /// `None` if the lines do not suit, or it does not fit.
    ///
    /// It works in place, since a copy of fields that were just stored would wait for those.
    #[inline]
    pub(crate) fn fit(&mut self, lines: &Lines, room: usize) -> Option<usize> {
        if lines.passes.most_links > MOST_LINKS {
            return None;
        }
        match lines.are_adjacent() {
            Some(are_adjacent) => self.fit_rows(lines, are_adjacent, room)?,
            None => self.fit_lanes(lines)?,
        }
        Some(self.bytes(lines.passes)).filter(|&bytes| bytes <= room)
    }

    #[inline]
    fn fit_rows(&mut self, lines: &Lines, are_adjacent: bool, room: usize) -> Option<()> {
        self.are_adjacent = are_adjacent;
        let elements = lines.groups * lines.len;
        let is_few = elements <= FEW_ELEMENTS && lines.len >= FILLS_A_VECTOR;
        let needs_no_plan = || lines.len > LONG || lines.suit_short_groups();
        let suits = elements <= FEW_SCALARS || (are_adjacent && (is_few || needs_no_plan()));
        if suits && elements > ONE_TILE {
            self.fit_to_cache(lines, room);
        }
        suits.then_some(())
    }

    /// Takes groups in lanes, if they lie so, no map goes over their elements, and they need no
    /// partials.
    #[inline(never)]
    fn fit_lanes(&mut self, lines: &Lines) -> Option<()> {
        let passes = lines.passes;
        let mut places = lines.ports.iter().zip(lines.strips).enumerate();
        let are_in_lanes = places.all(|(index, (port, strip))| match port.role {
            _ if passes.folded_ports >> index & 1 == 1 => strip.row == isize::from(port.bytes),
            Role::Input => true,
            _ => strip.column == 0,
        });
        let has_maps = passes.passes.iter().any(|pass| !pass.elements.is_empty());
        let mut folds = passes.passes.iter().flat_map(|pass| pass.folds);
        let is_free = lines.only_folds() && folds.all(|fold| !fold.folder.is_ordered);
        let longest = if is_free { RUN } else { PARTIALS };
        self.arrangement = Arrangement::Lanes;
        self.groups = lines.groups.min(MOST_GROUPS);
        (are_in_lanes && !has_maps && lines.len <= longest).then_some(())
    }

    #[inline(never)]
    fn fit_to_cache(&mut self, lines: &Lines, room: usize) {
        let Lines { passes, len, .. } = *lines;
        self.lodger = lines.lodger();
        if let Some(Lodger { term, .. }) = self.lodger {
            self.term_bytes -= usize::from(passes.terms[usize::from(term)]);
        }
        let tensors = lines.ports.iter().filter(|port| port.role.is_tensor());
        let widest = tensors.map(Port::element_bytes).max().unwrap_or(1);
        let element_bytes = widest.max(self.term_bytes);
        let cached_elements = lines.cached_bytes() / element_bytes;
        self.groups = 1;
        if len > RUN {
            self.levels = levels_for(len);
            let rereads_terms = passes.passes.iter().any(|pass| !pass.again.is_empty());
            if !rereads_terms || len > LONGEST_STRETCH || self.bytes(passes) > room {
                let is_buffered = self.term_bytes > 0 || passes.has_index;
                let most = match is_buffered {
                    true => CACHED_BYTES / element_bytes,
                    false => cached_elements.min(LONGEST_STRETCH),
                };
                self.stretch = len.min(1 << most.max(RUN).ilog2());
            }
        } else if self.delivered.is_some() && passes.totals.len() == 1 && lines.only_folds() {
            // The only total lies in the result, and so takes no buffer. A tile still keeps to the
            // cache, since one group in doubt has all of it folded again.
            self.total_bytes = 0;
            let cached_groups = SECOND_LEVEL_BYTES / (len * element_bytes);
            self.groups = whole_vectors(cached_groups, lines.groups);
        } else if lines.groups > 1 && (len <= cached_elements / 2 || is_read_once(passes)) {
            let per_group = len * self.term_bytes + passes.total_bytes();
            let padding = CACHE_LINE * self.term_bytes + size_of::<u128>() * passes.total_bytes();
            let spare = room.saturating_sub(self.bytes(passes) + padding);
            let mut groups = (1 + spare / per_group.max(1)).min(MOST_GROUPS);
            if !is_read_once(passes) {
                groups = groups.min(cached_elements / len);
            }
            if lines.only_reduces() && self.term_bytes > 0 {
                groups = groups.min(PASSING_TERM_BYTES / (len * self.term_bytes));
            }
            self.groups = whole_vectors(groups, lines.groups);
        }
    }

    /// The values that a term has room for. Each then starts on a cache line.
    #[inline]
    pub(crate) fn term_capacity(&self) -> usize {
        (self.groups * self.stretch).next_multiple_of(CACHE_LINE)
    }

    /// The values that a total has room for. Each then starts as the widest would be aligned.
    #[inline]
    pub(crate) fn total_capacity(&self) -> usize {
        (self.levels * self.groups).next_multiple_of(size_of::<u128>())
    }

    /// The bytes of the terms, then of the totals, and then of the index.
    #[inline]
    pub(crate) fn buffers(&self, passes: &Passes) -> [usize; 3] {
        [
            self.term_capacity() * self.term_bytes,
            self.total_capacity() * self.total_bytes,
            self.stretch * size_of::<u32>() * usize::from(passes.has_index),
        ]
    }

    /// The scratch that a tile takes.
    #[inline]
    fn bytes(&self, passes: &Passes) -> usize {
        let [terms, totals, index] = self.buffers(passes);
        terms + totals + index + CACHE_LINE
    }

    /// Whether terms last from pass to pass.
    #[inline]
    pub(crate) fn keeps_terms(&self, lines: &Lines) -> bool {
        self.stretch == lines.len || self.term_bytes == 0
    }

    /// The positions that a pass takes at once. One that reads them a single time, and uses no
    /// buffer, gains nothing by keeping to the cache.
    #[inline]
    pub(crate) fn stretch_of(&self, passes: &Passes, pass: &Pass) -> usize {
        if self.term_bytes == 0 && !passes.has_index && visits(pass) == 1 {
            LONGEST_STRETCH
        } else {
            self.stretch
        }
    }
}

impl Lines<'_> {
    /// Whether every port lies as vector loops need. `None` if one that is folded does not, or a
    /// param varies inside a group.
    #[inline]
    fn are_adjacent(&self) -> Option<bool> {
        let mut are_adjacent = true;
        let mut folded = self.passes.folded_ports;
        for (port, strip) in self.ports.iter().zip(self.strips) {
            let suits = match port.role {
                _ if folded & 1 == 1 => strip.column == isize::from(port.bytes),
                Role::Input | Role::Output => {
                    are_adjacent &= lies_for_vectors(strip, port.link());
                    true
                }
                _ => strip.column == 0,
            };
            if !suits {
                return None;
            }
            folded >>= 1;
        }
        Some(are_adjacent)
    }

    /// Whether a map that can add up its terms should. A call that streams waits for memory anyway,
    /// and is up to a seventh slower so.
    #[inline]
    pub(crate) fn repay_summing_maps(&self) -> bool {
        self.len >= LEAST_SUMMED_IN_A_MAP && !self.streaming
    }

    /// Whether nothing but folds goes over the elements.
    #[inline]
    fn only_folds(&self) -> bool {
        let mut passes = self.passes.passes.iter();
        passes.all(|pass| pass.elements.is_empty() && pass.searches.is_empty())
    }

    /// Whether only the first pass goes over the elements.
    #[inline]
    fn only_reduces(&self) -> bool {
        !self.passes.passes[1..].iter().any(visits_elements)
    }

    /// Whether a plan would do no better on short groups: the maps over groups run in vectors, and
    /// any over elements run on whole vectors, with no estimate to prepare.
    #[inline(never)]
    fn suit_short_groups(&self) -> bool {
        let mut places = self.ports.iter().zip(self.strips);
        let params_stay = places.all(|(port, strip)| {
            port.role.is_tensor() || port.role == Role::Reduced || strip.row == 0
        });
        let mut maps = self.passes.passes.iter().flat_map(|pass| pass.elements);
        let has_estimate = maps.any(|map| map.code.has_estimate());
        let would_estimate = has_estimate && prepares_estimate(self.len);
        let fills_vectors = self.len.is_multiple_of(FILLS_A_VECTOR) && !would_estimate;
        params_stay && (self.only_folds() || fills_vectors)
    }

    fn cached_bytes(&self) -> usize {
        match cpu::family() {
            // Short groups fill a small tile, and memory then waits less for each first pass.
            _ if self.large && self.len <= LONG => 2 * CACHED_BYTES,
            Family::IceLake | Family::Zen | Family::Zen5 if self.large => SECOND_LEVEL_BYTES / 2,
            Family::IceLake | Family::Zen | Family::Zen5 => SECOND_LEVEL_BYTES,
            Family::Skylake | Family::Other => CACHED_BYTES,
        }
    }

    /// A longer group's total has more levels than its result has room for.
    #[inline]
    fn delivered(&self) -> Option<Delivered> {
        let delivered = self.passes.delivered.filter(|_| self.len <= RUN)?;
        let port = usize::from(delivered.port);
        let bytes = isize::from(self.ports[port].bytes);
        (self.groups == 1 || self.strips[port].row == bytes).then_some(delivered)
    }

    fn lodger(&self) -> Option<Lodger> {
        if self.rereads || self.streaming {
            return None;
        }
        let has_room = |port: &Port, bytes: u8| {
            port.role == Role::Output && port.channels() == 1 && port.bytes == bytes
        };
        let mut terms = self.passes.terms.iter().zip(0..);
        terms.find_map(|(&bytes, term)| {
            let port = self.ports.iter().position(|port| has_room(port, bytes))? as u8;
            Some(Lodger { term, port })
        })
    }
}
