//! The work of one call to a loop.

use crate::isa::cpu::{self, Level};
use crate::simd::CACHE_LINE;

/// The greatest step of any loop.
pub(crate) const MAX_STEP: usize = 64;

/// How far ahead of a large operand to fetch: about what memory delivers while one fetch is under way.
pub(crate) const FAR_AHEAD: usize = 2048;

/// The same for a result that is in a cache. Intel's stores wait for their lines one by one, where
/// loads and fetches overlap, so this saves a light loop a sixth of its time. AMD's do not wait.
#[inline(always)]
pub(crate) fn near_ahead() -> usize {
    if cpu::is_known_to_be_amd() { 0 } else { 768 }
}

/// Something for columns, rows and layers.
pub(crate) type Triple<T> = [T; 3];

/// Where one link's values lie. All distances are in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    pub(crate) ptr: *mut u8,
    pub(crate) column: isize,
    pub(crate) row: isize,
    pub(crate) layer: isize,
    pub(crate) channel: isize,
    /// From what is being loaded or stored to what is worth fetching into the cache, or 0.
    pub(crate) ahead: isize,
}

impl Strip {
    /// One row of adjacent values of `bytes` each.
    #[inline(always)]
    pub(crate) const fn line(ptr: *mut u8, bytes: usize) -> Self {
        Self {
            ptr,
            column: bytes as isize,
            row: 0,
            layer: 0,
            channel: bytes as isize,
            ahead: 0,
        }
    }

    /// Fetches about `distance` ahead, but by whole rows if those are short and have gaps between.
    #[inline]
    pub(crate) fn fetching(self, distance: usize, columns: usize) -> Self {
        let pitch = self.row.unsigned_abs();
        let row_bytes = self.column.unsigned_abs().wrapping_mul(columns);
        let ahead = if pitch == 0 || pitch == row_bytes || row_bytes > 2 * distance {
            distance as isize
        } else if pitch >= distance {
            self.row
        } else {
            self.row * (distance as u32).div_ceil(pitch as u32) as isize
        };
        Self { ahead, ..self }
    }

    /// Whether a light loop gains by fetching these results ahead from a cache. From Ice Lake on,
    /// that takes stores of whole cache lines, or rows that are one line or straddle several.
    #[inline(always)]
    pub(super) fn repays_near_fetches(&self, register_bytes: usize) -> bool {
        let pitch = self.row.unsigned_abs();
        let has_gaining_rows = || pitch == CACHE_LINE || !pitch.is_multiple_of(CACHE_LINE);
        let is_older = || !cpu::is_known_to_have(Level::Avx512Vbmi);
        self.ahead != 0 && (register_bytes == CACHE_LINE || is_older() || has_gaining_rows())
    }

    #[inline(always)]
    pub(crate) fn address(&self, row: isize, column: isize, channel: usize) -> *mut u8 {
        let down = self.row.wrapping_mul(row);
        let along = self.column.wrapping_mul(column);
        let across = self.channel.wrapping_mul(channel as isize);
        self.ptr
            .wrapping_offset(down)
            .wrapping_offset(along)
            .wrapping_offset(across)
    }

    #[inline(always)]
    pub(crate) fn strides(&self) -> Triple<isize> {
        [self.column, self.row, self.layer]
    }

    /// The strip that starts at this row and column.
    #[inline(always)]
    pub(crate) fn at(self, row: usize, column: usize) -> Self {
        let ptr = self.address(row as isize, column as isize, 0);
        Self { ptr, ..self }
    }

    /// The columns before the first that starts a cache line, or 0 if no early one does.
    #[inline]
    pub(crate) fn columns_before_a_line(self) -> usize {
        let starts_line =
            |&column: &usize| self.at(0, column).ptr.addr().is_multiple_of(CACHE_LINE);
        (0..MAX_STEP).find(starts_line).unwrap_or(0)
    }

    /// The strip that starts at this layer.
    #[inline(always)]
    pub(crate) fn at_layer(self, layer: usize) -> Self {
        let ptr = self
            .ptr
            .wrapping_offset(self.layer.wrapping_mul(layer as isize));
        Self { ptr, ..self }
    }
}

/// Makes each strip's rows its columns.
#[inline]
pub(crate) fn turn(strips: &mut [Strip]) {
    for strip in strips {
        core::mem::swap(&mut strip.row, &mut strip.column);
    }
}

/// Moves each strip's start by so many columns, rows and layers.
#[inline(always)]
pub(crate) fn move_by(strips: &mut [Strip], [columns, rows, layers]: Triple<isize>) {
    for strip in strips {
        let in_layer = strip.address(rows, columns, 0);
        strip.ptr = in_layer.wrapping_offset(strip.layer.wrapping_mul(layers));
    }
}

/// A buffer of hoisted values: an array of the first, then one of the second, and so on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hoisted {
    pub(crate) ptr: *mut u8,
    /// The bytes from one array to the next.
    pub(crate) spacing: usize,
    /// The place of the values of the first row and column.
    pub(crate) first: usize,
    /// Values from one row to the next.
    pub(crate) pitch: usize,
}

impl Hoisted {
    /// No buffer: a uniform loop then computes the values itself, for each row.
    pub(crate) const NONE: Self = Self {
        ptr: core::ptr::null_mut(),
        spacing: 0,
        first: 0,
        pitch: 0,
    };

    /// The same buffer for the part of a frame from this row and column on.
    #[inline(always)]
    pub(crate) fn at(self, row: usize, column: usize, is_varying: bool) -> Self {
        let along = if is_varying { column } else { 0 };
        Self {
            first: self.first + row * self.pitch + along,
            ..self
        }
    }

    /// The buffer that follows the arrays of `count` values, if there is a buffer.
    #[inline]
    pub(crate) fn after(self, count: usize) -> Self {
        Self {
            ptr: self.ptr.wrapping_add(count * self.spacing),
            ..self
        }
    }
}

/// Layers, rows and columns of each link.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub(crate) layers: usize,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// One for each link.
    pub(crate) strips: &'a [Strip],
    pub(crate) hoisted: Hoisted,
    /// Whether any param differs from row to row.
    pub(crate) params_move: bool,
    /// Whether to fetch the loads ahead.
    pub(crate) prefetching: bool,
    /// Whether to store past the caches.
    pub(crate) streaming: bool,
    /// Whether a light loop may move a row's later steps back, so that its heaviest link is aligned.
    pub(crate) aligns_steps: bool,
}

impl<'a> Frame<'a> {
    /// A frame of one layer whose operands are in the caches, and that has no hoisted values.
    #[inline(always)]
    pub(crate) const fn new(rows: usize, columns: usize, strips: &'a [Strip]) -> Self {
        Self {
            layers: 1,
            rows,
            columns,
            strips,
            hoisted: Hoisted::NONE,
            params_move: true,
            prefetching: false,
            streaming: false,
            aligns_steps: false,
        }
    }

    /// Whether each layer of a link starts on a cache line.
    #[inline(always)]
    pub(crate) fn starts_lines(&self, link: usize) -> bool {
        self.has_aligned_layers(&self.strips[link], CACHE_LINE)
    }

    /// Whether each layer of a strip starts at a multiple of `alignment`, a power of two.
    #[inline(always)]
    pub(crate) fn has_aligned_layers(&self, strip: &Strip, alignment: usize) -> bool {
        let layer = if self.layers > 1 { strip.layer } else { 0 };
        (strip.ptr.addr() | layer as usize).is_multiple_of(alignment)
    }

    /// Whether the operands are taken to be in the caches.
    #[inline(always)]
    pub(crate) fn is_cached(&self) -> bool {
        !self.prefetching && !self.streaming
    }
}

/// # Safety
/// - The CPU has the loop's instruction set, `layers` and `rows` are at least 1, and `columns` at
///   least its step. A loop that sums or prepares takes only the first layer.
/// - Each strip holds the frame's values for its link, initialised and within their dtype's range
///   unless they are only stored. A table's entries are adjacent, and its other distances 0.
/// - The scalar loop takes any distances. For a vector loop a strip's columns are adjacent values,
///   or adjacent elements of a link that interleaves, or for a link that is read they are 0 apart.
///   A param in a varying loop then has a whole step of copies there. A uniform loop reads one
///   value of a param a row.
/// - `hoisted` holds what `prepare` made of these params: a value for each column in a varying
///   loop, and for each row, or none at all, in a uniform one. All layers share those.
/// - What is stored overlaps nothing else, except an identical strip that is loaded if `columns` is
///   a multiple of the step.
/// - If it `aligns_steps`, `columns` is at least three steps, and nothing that is stored is loaded.
/// - If `streaming`, `columns` is a multiple of the step, each stored layer, row and plane starts
///   at a multiple of 16 bytes, and the thread fences its stores before anything else touches them.
pub(crate) type Loop = unsafe fn(&Frame);

/// The most steps that one call to an estimate may take.
pub(crate) const ESTIMATE_STEPS: usize = 512;

/// A 1 for each step that an estimate puts in doubt, counted through the layers and rows, and else a 0.
/// They start as 0.
pub(crate) type Doubts = [u8; ESTIMATE_STEPS];
