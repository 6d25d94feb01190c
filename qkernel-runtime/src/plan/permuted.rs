//! How one step of a [permuted loop](crate::abi::permuted) spans the inner dimensions of a frame.
//!
//! Where those have lengths that are powers of two, each bit of a lane's number stands for a fixed
//! distance in each link, and a lane's place is the sum of those for the bits that are set. Rows of
//! any other length are spanned by several steps together.

use super::cost;
use super::feed::{Feed, Rows};
use super::space::{Space, product};
use super::tiling::Tiling;
use crate::abi::code::Loops;
use crate::abi::frame::{MAX_STEP, Triple};
use crate::abi::interface::Interface;
use crate::abi::permuted::{DISTINCT_PARTS, is_permuted};
use crate::isa::Isa;
use crate::simd::WORD;

/// The bytes that each bit of a lane's number stands for, and 0 beyond the step's.
pub(crate) type Distances = [isize; MAX_STEP.ilog2() as usize];

/// Starting a line of steps takes as long as so many of them.
const STEPS_TO_START: f32 = 2.5;
/// On shorter lines that is more than a buffer would take.
const LEAST_STEPS: usize = 8;
/// Reversed rows gain on shorter lines, since a buffer of them never serves twice.
const LEAST_REVERSED_STEPS: usize = 2;
/// The cycles that making the permutes of a phase takes.
const PHASE_CYCLES: f32 = 200.0;
/// So many steps of the phase repay that.
const LEAST_STEPS_IN_A_PHASE: usize = 16;
/// The same where a row fills half a step, so that a loop for rows does nearly as well.
const LEAST_STEPS_IN_A_PHASE_OF_LONG_ROWS: usize = 64;
/// That loop does better on longer rows than this.
pub(crate) const MOST_PHASED_ROW_BYTES: usize = 88;
/// The cycles an element that phases lose to a plan that lays a repeated row out once, and does the
/// work on its params once.
const LOSS_TO_A_PATTERN: f32 = 0.4;

/// The place of a step, or of the few that make a **span**, within a frame's columns, rows and layers.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// The dimension that steps go along. A step has all of those before it.
    pub(crate) dim: usize,
    /// Its indices in one span, which are a power of two.
    pub(crate) indices: usize,
    /// The steps in one span. If there are several, they go along the rows.
    pub(crate) phases: usize,
    /// How many bits of a lane's number each dimension takes.
    bits: Triple<u32>,
    /// Whether any link runs backwards along a row.
    is_reversed: bool,
    /// Whether any has one value for a row.
    has_constant_row: bool,
}

impl Span {
    /// `None` unless `loops` has a permuted loop that takes a frame of `lens`. `strides_of` gives
    /// each link's, in bytes.
    pub(crate) fn new(
        interface: &Interface,
        loops: &Loops,
        lens: Triple<usize>,
        strides_of: &dyn Fn(usize) -> Triple<isize>,
    ) -> Option<Self> {
        loops.permuted?;
        let mut span = Self::within(lens, loops.step)?;
        for link in 0..interface.links.len() {
            let strides = strides_of(link);
            let suits = match span.phases {
                1 => span.suits(interface, loops, link, strides),
                _ => suits_phases(interface, loops, link, strides, lens[0]),
            };
            suits.then_some(())?;
            span.is_reversed |= strides[0] < 0;
            span.has_constant_row |= strides[0] == 0 && strides[1] != 0;
        }
        Some(span)
    }

    /// The same for the greatest tile of a scalar loop's plan, with the lengths of its frame.
    #[inline]
    pub(super) fn in_tiles(
        space: &Space,
        interface: &Interface,
        loops: &Loops,
        rows: &Rows,
        tiling: &Tiling,
        feeds: &[Feed],
    ) -> Option<(Self, Triple<usize>)> {
        let layers = tiling.layer_dim.map_or(1, |dim| space.lens[dim]);
        let lens = [tiling.chunk, tiling.rows, layers];
        let strides_of = |link: usize| {
            let track = &space.tracks[link];
            let row = tiling.row_stride(rows, track);
            let moves = isize::from(row != 0);
            let strides = match feeds[link] {
                Feed::Direct => [track.strides[0], row, track.strides[2]],
                Feed::Columns => [1, moves * tiling.chunk as isize, 0],
                _ => [0, moves, 0],
            };
            strides.map(|stride| stride.wrapping_mul(interface.links[link].bytes.into()))
        };
        Some((Self::new(interface, loops, lens, &strides_of)?, lens))
    }

    /// `None` unless the frame has a whole span, and either its inner dimensions divide a step or
    /// its rows are shorter than one.
    #[inline]
    pub(super) fn within(lens: Triple<usize>, step: usize) -> Option<Self> {
        let mut span = Self {
            dim: 0,
            indices: step,
            phases: 1,
            bits: [0; 3],
            is_reversed: false,
            has_constant_row: false,
        };
        if lens[0] < step && !lens[0].is_power_of_two() {
            return span.in_phases(lens);
        }
        while span.dim + 1 < lens.len() && lens[span.dim] <= span.indices {
            let len = lens[span.dim];
            len.is_power_of_two().then_some(())?;
            span.bits[span.dim] = len.ilog2();
            span.indices >>= len.ilog2();
            span.dim += 1;
        }
        span.bits[span.dim] = span.indices.ilog2();
        (lens[span.dim] >= span.indices).then_some(span)
    }

    /// The same for rows that do not divide a step, given the span of one step along them.
    #[inline]
    fn in_phases(self, [columns, rows, _]: Triple<usize>) -> Option<Self> {
        let shared_bits = columns.trailing_zeros();
        let indices = self.indices >> shared_bits;
        (rows >= indices).then_some(Self {
            dim: 1,
            indices,
            phases: columns >> shared_bits,
            ..self
        })
    }

    /// Whether the loop can take a link. The values of each register must have no gaps between
    /// them, and unless the link is permuted all must be in order.
    #[inline]
    fn suits(
        &self,
        interface: &Interface,
        loops: &Loops,
        link: usize,
        strides: Triple<isize>,
    ) -> bool {
        let bytes = isize::from(interface.links[link].bytes);
        let is_permuted = is_permuted(interface, link);
        let mut bits_left = match is_permuted {
            true => (loops.step * interface.unit).ilog2() - bytes.ilog2(),
            false => loops.step.ilog2(),
        };
        let mut window = bytes;
        for (stride, bits) in strides.into_iter().zip(self.bits) {
            let bits = bits.min(bits_left);
            bits_left -= bits;
            if bits == 0 || (is_permuted && stride == 0) {
                continue;
            }
            if stride != window && !(is_permuted && stride == -window) {
                return false;
            }
            window <<= bits;
        }
        // A window of less than a word is copied, and so must be the same for every part and step.
        let is_one_part = bytes <= interface.unit as isize;
        let is_still = strides[self.dim..].iter().all(|&stride| stride == 0);
        window >= WORD as isize || (is_permuted && is_one_part && is_still)
    }

    /// Whether the loop is the best way to run the frame of `lens`.
    #[inline]
    pub(crate) fn pays(&self, lens: Triple<usize>, loops: &Loops, rereads: bool) -> bool {
        let has_layers = self.dim + 1 == lens.len();
        // A loop of 256 bits does better on rows that fill its step, if it broadcasts their values.
        let has_half_rival = loops.isa == Isa::Avx512 && self.has_constant_row;
        let least_rows = if has_half_rival { 4 } else { 2 };
        let is_short = least_rows * lens[0] <= loops.step;
        let len = lens[self.dim];
        let least_steps = match self.is_reversed {
            true => LEAST_REVERSED_STEPS,
            false => LEAST_STEPS,
        };
        let has_no_rival = match self.phases {
            1 => self.is_reversed || has_layers || is_short,
            // Without a constant row, a buffer is filled only once.
            _ => {
                let has_steps = len * lens[2] >= LEAST_STEPS_IN_A_PHASE * self.indices;
                self.has_constant_row && has_steps && !are_few_long_rows(lens, loops.step)
            }
        };
        // In place scalar code ends each line, and takes about a step's time for an element.
        let left_over = if rereads { len & (self.indices - 1) } else { 0 };
        has_no_rival && len >= least_steps * self.indices && left_over * loops.step <= len
    }

    /// The cycles that it takes beyond the best plan's loop, mostly to start and end its lines.
    pub(crate) fn overhead(
        &self,
        lens: Triple<usize>,
        interface: &Interface,
        loops: &Loops,
        rereads: bool,
    ) -> f32 {
        let step = cost::per_element(interface, loops) * loops.step as f32;
        let left_over = (lens[self.dim] & (self.indices - 1)) * product(&lens[..self.dim]);
        let end = match left_over > 0 && !rereads {
            true => step * self.phases as f32,
            false => cost::scalar(interface) * left_over as f32,
        };
        let start = STEPS_TO_START * step * self.phases as f32;
        let lines = product(&lens[self.dim + 1..]) as f32;
        let has_quicker_plan = self.phases > 1 && !self.has_constant_row;
        let loss = match has_quicker_plan {
            true => LOSS_TO_A_PATTERN * product(&lens) as f32,
            false => 0.0,
        };
        (start + end) * lines + PHASE_CYCLES * (self.phases - 1) as f32 + loss
    }

    /// The distances within a step of a link with these `strides` in bytes.
    #[inline]
    pub(crate) fn distances(&self, strides: Triple<isize>) -> Distances {
        let mut distances = [0; _];
        let mut bit = 0;
        for (stride, bits) in strides.into_iter().zip(self.bits) {
            for power in 0..bits {
                distances[bit] = stride << power;
                bit += 1;
            }
        }
        distances
    }
}

/// Whether a frame would take phases, and does better row by row. It is quick to ask.
#[inline]
pub(crate) fn are_few_long_rows([columns, rows, layers]: Triple<usize>, step: usize) -> bool {
    let are_long = columns > step / 2 && columns < step;
    let span_rows = || step >> columns.trailing_zeros();
    are_long && rows * layers < LEAST_STEPS_IN_A_PHASE_OF_LONG_ROWS * span_rows()
}

/// Whether the loop can take a link in phases, over rows of so many `columns`. Those must be
/// adjacent, unless the link is permuted and repeats along them, or has whole words and repeats
/// down them.
fn suits_phases(
    interface: &Interface,
    loops: &Loops,
    link: usize,
    [column, row, _]: Triple<isize>,
    columns: usize,
) -> bool {
    let bytes = usize::from(interface.links[link].bytes);
    if columns * bytes > MOST_PHASED_ROW_BYTES {
        return false;
    }
    let (value, line) = (bytes as isize, (columns * bytes) as isize);
    let is_dense = (column, row) == (value, line);
    if !is_permuted(interface, link) {
        return is_dense;
    }
    let repeats_along = column == 0 && (row == 0 || row == value);
    let fits_register = columns * bytes <= loops.step * interface.unit;
    let repeats_down = (column, row) == (value, 0) && fits_register;
    if bytes < WORD {
        // Such values have one pick for all parts, and a window is whole words of a span's rows.
        let span_rows = loops.step >> columns.trailing_zeros();
        let has_words = column == 0 && row == value && span_rows * bytes >= WORD;
        return bytes <= interface.unit && (is_dense || has_words);
    }
    bytes <= DISTINCT_PARTS * interface.unit && (is_dense || repeats_along || repeats_down)
}
