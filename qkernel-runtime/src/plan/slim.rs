//! Which rows do best in a [slim loop](crate::abi::slim).

use super::cost::waits_for_caches;
use super::shortcut::ever_pays;
use crate::abi::code::{Code, Loops};
use crate::abi::frame::{MAX_STEP, Triple};
use crate::abi::interface::{Access, Interface};
use crate::abi::slim::Slim;
use crate::isa::Isa;
use crate::simd::HAS_256;

/// A loop that waits for the caches gains on rows of up to so many steps.
const MOST_WAITING_STEPS: usize = 8;
/// The same for ragged rows in place.
const MOST_STEPS_IN_PLACE: usize = 128;
/// The same for ragged rows that run backwards.
const MOST_MIRRORED_STEPS: usize = 32;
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
    /// Whether some tensor's rows neither follow one another nor repeat.
    has_gaps: bool,
    /// Whether some input runs backwards, which the usual loops cannot take.
    pub(crate) is_mirrored: bool,
}

impl Candidate {
    /// The widest within `isa` whose step fits the `columns`, if every tensor's are adjacent and
    /// no param moves along them. `strides_of` gives each link's, in bytes.
    #[inline(always)]
    pub(crate) fn new(
        code: &'static Code,
        isa: Isa,
        columns: usize,
        strides_of: impl Fn(usize) -> Triple<isize>,
    ) -> Option<Self> {
        let (loops, slim) = code.slim_loop(isa.vector_bits(), columns)?;
        let mut has_gaps = false;
        let mut is_mirrored = false;
        for (index, link) in code.interface.links.iter().enumerate() {
            let [column, row, _] = strides_of(index);
            if link.access == Access::Param {
                (column == 0).then_some(())?;
                continue;
            }
            let bytes = isize::from(link.bytes);
            let runs_backwards = column == -bytes && link.access == Access::Load && slim.mirrors;
            (column == bytes || runs_backwards).then_some(())?;
            is_mirrored |= runs_backwards;
            has_gaps |= row != 0 && row != column.wrapping_mul(columns as isize);
        }
        Some(Self {
            slim,
            loops,
            columns,
            has_gaps,
            is_mirrored,
        })
    }

    /// Whether it is quicker than the usual loops are on each of so many `rows` as they lie.
    #[inline(always)]
    pub(crate) fn beats_rows(&self, interface: &Interface, rows: usize, rereads: bool) -> bool {
        if self.is_mirrored {
            return self.is_ragged() && self.columns <= MOST_MIRRORED_STEPS * self.slim.step;
        }
        let is_waiting = waits_for_caches(interface);
        let most_steps = if is_waiting {
            MOST_WAITING_STEPS
        } else {
            MOST_STEPS
        };
        if self.columns <= most_steps * self.slim.step {
            // On x86, the usual loop of 128 bits is slow to start a row.
            let is_slow = HAS_256 && self.loops.isa.vector_bits() == 128;
            // Rows with gaps seldom start cache lines. Those with params have loops for blocks.
            let has_params = interface.first(Access::Param).is_some();
            let splits_lines = is_waiting && self.has_gaps && !has_params;
            return is_slow || self.is_ragged() || splits_lines;
        }
        // The usual loops would come back for the end of each row.
        let has_second_pass = rereads && rows > 1 && self.is_ragged();
        let is_short = self.columns <= MOST_STEPS_IN_PLACE * self.slim.step;
        let has_shortcut = || self.columns >= MAX_STEP && ever_pays(interface, self.loops);
        has_second_pass && is_waiting && is_short && !has_shortcut()
    }

    /// Whether rows that it is quicker on would gain nothing by being joined in buffers.
    #[inline(always)]
    pub(crate) fn beats_joining(&self, rereads: bool) -> bool {
        self.has_gaps || self.is_mirrored || (rereads && self.columns >= LEAST_UNJOINED_COLUMNS)
    }

    #[inline(always)]
    fn is_ragged(&self) -> bool {
        self.columns & (self.loops.step - 1) != 0
    }
}
