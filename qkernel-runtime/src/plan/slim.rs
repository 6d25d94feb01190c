//! Which rows do best in a [slim loop](crate::abi::slim).

use super::cost::waits_for_caches;
use super::shortcut::ever_pays;
use crate::abi::code::{Code, Loops};
use crate::abi::frame::{MAX_STEP, Triple};
use crate::abi::interface::{Access, Interface, Link};
use crate::abi::slim::Slim;
use crate::isa::Isa;
use crate::isa::cpu::{self, Family};
use crate::simd::{CACHE_LINE, HAS_256, WORD};

/// A loop that waits for the caches gains on rows of up to so many steps.
const MOST_WAITING_STEPS: usize = 8;
/// The same for ragged rows in place.
const MOST_STEPS_IN_PLACE: usize = 128;
/// The same for rows that it takes in pairs, and that drift within their cache lines.
const MOST_PAIRED_STEPS: usize = 32;
/// The same for ragged rows that run backwards.
const MOST_MIRRORED_STEPS: usize = 32;
/// The same beside a repeated value, where the usual loops have few loads to straddle cache lines.
const MOST_STEPS_BESIDE_REPEATS: usize = 6;
/// Any other soon does better with wider steps.
const MOST_STEPS: usize = 3;
/// In place, rows of this length gain nothing by being joined.
const LEAST_UNJOINED_COLUMNS: usize = 48;

/// A slim loop that can take a frame.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) slim: &'static Slim,
    /// The usual loops of the same width.
    pub(crate) loops: &'static Loops,
    columns: usize,
    placing: Placing,
}

/// How the links of a frame lie.
#[derive(Clone, Copy, Default)]
struct Placing {
    /// How many tensors have rows that neither follow one another nor repeat.
    gapped: u8,
    /// Whether any of those has rows that start at different places in their cache lines.
    drifts: bool,
    /// How many inputs have one value for a row.
    repeating: u8,
    /// Whether any input or param has one value for a row.
    holds_values: bool,
    /// Whether some input runs backwards.
    is_mirrored: bool,
    /// Whether some input of 4 bytes or more moves on from row to row.
    streams_words: bool,
    /// Whether some param changes both along the rows and beyond them.
    has_param_rows: bool,
}

impl Placing {
    /// Notes a link with these strides in bytes. `None` if the loop cannot take it.
    #[inline(always)]
    fn add(
        &mut self,
        slim: &Slim,
        link: Link,
        strides: Triple<isize>,
        columns: usize,
    ) -> Option<()> {
        let [column, row, layer] = strides;
        let bytes = isize::from(link.bytes);
        let is_input = link.access == Access::Load;
        self.holds_values |= column == 0;
        if link.access == Access::Param {
            self.has_param_rows |= column != 0 && (row != 0 || layer != 0);
            return (column == 0 || (column == bytes && slim.varies)).then_some(());
        }
        if is_input && column == 0 {
            self.repeating += 1;
            return Some(());
        }
        let runs_backwards = is_input && column == -bytes && slim.mirrors;
        self.is_mirrored |= runs_backwards;
        self.streams_words |= is_input && row != 0 && bytes >= WORD as isize;
        let has_gaps = row != 0 && row != column.wrapping_mul(columns as isize);
        self.gapped += u8::from(has_gaps);
        self.drifts |= has_gaps && !row.unsigned_abs().is_multiple_of(CACHE_LINE);
        (column == bytes || runs_backwards).then_some(())
    }
}

impl Candidate {
    /// The widest within `isa` whose step fits the `columns`, if it can take each link as it lies.
    /// `strides_of` gives a link's, in bytes.
    #[inline(always)]
    pub(crate) fn new(
        code: &'static Code,
        isa: Isa,
        columns: usize,
        strides_of: impl Fn(usize) -> Triple<isize>,
    ) -> Option<Self> {
        let slim = code.slim_loop(isa.vector_bits(), columns)?;
        let mut placing = Placing::default();
        for (index, &link) in code.interface.links.iter().enumerate() {
            placing.add(slim, link, strides_of(index), columns)?;
        }
        let most_repeating = u8::from(slim.repeats && !placing.is_mirrored);
        (placing.repeating <= most_repeating).then(|| Self {
            slim,
            loops: code.loops(slim.isa.vector_bits()),
            columns,
            placing,
        })
    }

    /// Whether it is quicker than a permuted loop, on rows that are in the caches.
    #[inline(always)]
    pub(crate) fn beats_permuted(&self) -> bool {
        self.placing.is_mirrored || self.gains_by_pairs()
    }

    /// Whether it takes rows that are in the caches in pairs, and so beats every other way.
    #[inline(always)]
    pub(crate) fn gains_by_pairs(&self) -> bool {
        let Self {
            slim,
            columns,
            placing,
            ..
        } = *self;
        let is_paired = slim.takes_pairs && columns & (2 * slim.step - 1) == 0;
        let is_plain = !placing.is_mirrored && !placing.holds_values;
        let is_short = columns <= MOST_PAIRED_STEPS * slim.step;
        is_paired && is_plain && is_short && placing.drifts && cpu::family() == Family::IceLake
    }

    /// Whether it is quicker than the usual loops are on each of so many `rows` as they lie.
    #[inline(always)]
    pub(crate) fn beats_rows(&self, interface: &Interface, rows: usize, rereads: bool) -> bool {
        if self.placing.is_mirrored {
            return self.is_ragged() && self.columns <= MOST_MIRRORED_STEPS * self.slim.step;
        }
        let is_waiting = waits_for_caches(interface);
        let most_steps = match is_waiting {
            true if self.placing.holds_values && self.placing.streams_words => {
                MOST_STEPS_BESIDE_REPEATS
            }
            true => MOST_WAITING_STEPS,
            false => MOST_STEPS,
        };
        if self.columns <= most_steps * self.slim.step {
            // On x86, the usual loop of 128 bits is slow to start a row.
            let is_slow = HAS_256 && self.loops.isa.vector_bits() == 128;
            // So is any that has to repeat a value, which shows on rows of one step.
            let is_all_start = self.columns == self.slim.step && self.placing.repeating > 0;
            // Rows with gaps seldom start cache lines. Those with params have loops for blocks.
            let has_params = interface.first(Access::Param).is_some();
            let splits_lines = is_waiting && self.placing.gapped > 0 && !has_params;
            return is_slow || is_all_start || self.is_ragged() || splits_lines;
        }
        // The usual loops would come back for the end of each row.
        let has_second_pass = rereads && rows > 1 && self.is_ragged();
        let is_short = self.columns <= MOST_STEPS_IN_PLACE * self.slim.step;
        let has_shortcut = || self.columns >= MAX_STEP && ever_pays(interface, self.loops);
        has_second_pass && is_waiting && is_short && !has_shortcut()
    }

    /// Whether rows that it is quicker on would gain nothing by being joined in buffers, since those
    /// would be filled again and again. There are so many `layers` of them.
    #[inline(always)]
    pub(crate) fn beats_joining(&self, rereads: bool, layers: usize) -> bool {
        let placing = self.placing;
        // One buffer of rows that are a word or two fills sooner than the loop takes them.
        let is_slow = self.slim.bytes <= WORD && !rereads;
        let least_gapped = if is_slow { 2 } else { 1 };
        // With layers, a buffer of repeated values may serve them all.
        let repeats_anew = placing.repeating > 0 && layers == 1;
        let refills = placing.gapped >= least_gapped || repeats_anew || placing.has_param_rows;
        refills || placing.is_mirrored || (rereads && self.columns >= LEAST_UNJOINED_COLUMNS)
    }

    #[inline(always)]
    fn is_ragged(&self) -> bool {
        self.columns & (self.loops.step - 1) != 0
    }
}
