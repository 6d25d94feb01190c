//! Cuts a space into tiles of rows and columns, small enough for whatever goes through a buffer.

use super::feed::{Feed, Params, Rows, buffered_bytes};
use super::shortcut::Method;
use super::space::Space;
use super::track::{Dims, MAX_DIMS, Track};
use crate::abi::interface::Access;
use crate::simd::CACHE_LINE;

/// A tile's buffers keep to half of a small first-level cache; the operands pass through the rest.
const BUFFER_BYTES: usize = 16 << 10;
/// A pattern that repeats along a joined row is laid out to about this length, and reused. That is
/// long enough to hide a row's overhead, and short enough to fill quickly.
const REPEATED_COLUMNS: usize = 768;
/// It is longer if that makes it whole steps, and it still serves so many times.
const LEAST_REPEATS: usize = 8;
/// A row that is cut into chunks takes this many rows at a time, which share the chunk's params.
const BAND: usize = 32;
/// A buffer that is the same for every row should serve at least this many.
const LEAST_REUSE: usize = 4;
/// Tiles go down up to so many rows, which then share one filling of such a buffer. Over more, the
/// accesses would lose the order of memory.
const MOST_ROWS_DOWN: usize = 128;
/// A transposed operand is read in columns, which use whole cache lines if a tile is this high.
const TRANSPOSED_ROWS: usize = 32;

/// The greatest tile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    /// Indices along the outermost of a row's dimensions. The others are whole.
    pub(crate) chunk: usize,
    /// Columns for each of those indices.
    pub(crate) inner: usize,
    pub(crate) rows: usize,
    /// The bytes of all its buffers.
    pub(crate) bytes: usize,
    /// Whether tiles go down the rows before they go along them.
    pub(crate) goes_down: bool,
    /// A dimension that each tile has all of, as layers that need no buffer.
    pub(crate) layer_dim: Option<usize>,
}

/// The bytes of buffer that a tile needs, by what they grow with.
#[derive(Default)]
struct Needs {
    fixed: usize,
    per_row: usize,
    per_column: usize,
    per_element: usize,
}

impl Needs {
    #[inline]
    fn new(space: &Space, method: &Method, rows: &Rows, feeds: &[Feed]) -> Self {
        let interface = method.interface;
        let mut needs = Self::default();
        let mut params_move = false;
        for ((track, &link), &feed) in space.tracks.iter().zip(interface.links).zip(feeds) {
            let moves = track.strides[rows.dim] != 0;
            params_move |= moves && link.access == Access::Param;
            if feed != Feed::Direct {
                needs.add(feed, buffered_bytes(track, link), moves, rows.step);
            }
        }
        let (count, bytes) = method.hoisted();
        let hoisted = count * bytes;
        match rows.params {
            Params::Varying if rows.step > 1 && hoisted > 0 => {
                needs.add(Feed::Columns, hoisted, params_move, rows.step);
            }
            Params::Prepared => needs.add(Feed::One, hoisted, true, rows.step),
            _ => {}
        }
        needs
    }

    #[inline]
    fn add(&mut self, feed: Feed, bytes: usize, moves: bool, step: usize) {
        // A buffer and its conversion's each start on a cache line.
        self.fixed += 2 * CACHE_LINE;
        match (feed, moves) {
            (Feed::Columns, true) => self.per_element += bytes,
            (Feed::Columns, false) => self.per_column += bytes,
            (Feed::One, true) => self.per_row += bytes,
            (Feed::One, false) => self.fixed += bytes,
            (_, true) => self.per_row += bytes * step,
            (_, false) => self.fixed += bytes * step,
        }
    }

    #[inline]
    fn bytes(&self, rows: usize, columns: usize) -> usize {
        self.fixed + self.per_row * rows + (self.per_column + self.per_element * rows) * columns
    }
}

impl Tiling {
    /// The greatest tile whose buffers fit `room`, or else the least one.
    #[inline]
    pub(crate) fn new(
        space: &Space,
        method: &Method,
        rows: &Rows,
        feeds: &[Feed],
        room: usize,
    ) -> Self {
        let outer = rows.joined - 1;
        let height = if rows.dim == outer {
            1
        } else {
            space.lens[rows.dim]
        };
        let whole = Self {
            chunk: space.lens[outer],
            inner: space.elements_within(outer),
            rows: height,
            bytes: 0,
            goes_down: false,
            layer_dim: None,
        };
        let is_direct =
            rows.params == Params::Uniform && feeds.iter().all(|&feed| feed == Feed::Direct);
        let needs = match is_direct {
            true => Needs::default(),
            false => Needs::new(space, method, rows, feeds),
        };
        if needs.fixed == 0 {
            return whole.unbuffered(space, method, rows);
        }
        // Tiles that go down lose the order of memory, which is worse than losing the first-level
        // cache.
        let may_refill = needs.per_column > 0 && needs.per_element > 0;
        let would_cut = needs.bytes(LEAST_REUSE, rows.len) > BUFFER_BYTES;
        let room = match rows.dim != outer && may_refill && would_cut {
            true => room,
            false => room.min(BUFFER_BYTES),
        };
        // Short calls are the common ones, and need none of the divisions below.
        if rows.len * height <= REPEATED_COLUMNS {
            let bytes = needs.bytes(height, rows.len.max(rows.step));
            if bytes <= room {
                return Self { bytes, ..whole };
            }
        }

        let chunk = whole.chunk_within(most_columns(space, rows, feeds, &needs, room), rows.step);
        let columns = (chunk * whole.inner).max(rows.step);
        let spare = room.saturating_sub(needs.bytes(0, columns));
        let per_row = needs.per_row + needs.per_element * columns;
        let mut most_rows = spare.checked_div(per_row).unwrap_or(usize::MAX);
        if rows.dim == outer {
            most_rows = most_rows.min(whole.chunk / chunk);
        } else if chunk < whole.chunk && needs.per_element == 0 {
            most_rows = most_rows.min(BAND).min(height);
        } else if rows.skip_dims() || feeds.contains(&Feed::Tail) {
            // The skipped dimensions come back to the same cache lines, and so do the tails.
            most_rows = most_rows
                .min(cached_rows(method, rows, columns))
                .min(height);
        } else {
            most_rows = most_rows.min(height);
        }
        let most_rows = most_rows.max(1);
        let refills = chunk < whole.chunk && may_refill;
        Self {
            chunk,
            rows: most_rows,
            bytes: needs.bytes(most_rows, columns),
            goes_down: refills && (most_rows + 1..=MOST_ROWS_DOWN).contains(&height),
            ..whole
        }
    }

    /// The tile of whole rows, where nothing goes through a buffer.
    #[inline]
    fn unbuffered(mut self, space: &Space, method: &Method, rows: &Rows) -> Self {
        let mut layer_dim = rows.dim + 1;
        if rows.skip_dims() {
            // The skipped dimensions come back to the same cache lines.
            self.rows = self.rows.min(cached_rows(method, rows, rows.len));
            layer_dim = rows.joined;
        }
        let has_layers = layer_dim < space.rank && !space.has_blocks();
        self.layer_dim = has_layers.then_some(layer_dim);
        self
    }

    /// The longest chunk of about `columns` that is whole steps. It holds two steps or more, so
    /// that it can give one up to a last chunk that would be too short.
    fn chunk_within(&self, columns: usize, step: usize) -> usize {
        let most = columns / self.inner;
        if most >= self.chunk {
            return self.chunk;
        }
        let period = period(self.inner, step);
        let chunk = if most >= period {
            most - most % period
        } else {
            most
        };
        chunk.max(2 * step.div_ceil(self.inner)).min(self.chunk)
    }

    /// The elements from one row of a track to the next.
    #[inline]
    pub(crate) fn row_stride(&self, rows: &Rows, track: &Track) -> isize {
        let indices = if rows.dim < rows.joined {
            self.chunk
        } else {
            1
        };
        // With a single row the product is never used, and may not fit.
        track.strides[rows.dim].wrapping_mul(indices as isize)
    }

    /// The columns that a buffer has room for.
    #[inline]
    pub(crate) fn columns(&self, step: usize) -> usize {
        (self.chunk * self.inner).max(step)
    }
}

/// The fewest runs of `columns` that together are whole steps.
#[inline]
fn period(columns: usize, step: usize) -> usize {
    step >> columns.trailing_zeros().min(step.trailing_zeros())
}

/// The rows whose operands stay in the first-level cache.
fn cached_rows(method: &Method, rows: &Rows, columns: usize) -> usize {
    let row_bytes = method.interface.streamed_bytes * columns;
    (BUFFER_BYTES / row_bytes).max(rows.step)
}

fn most_columns(space: &Space, rows: &Rows, feeds: &[Feed], needs: &Needs, room: usize) -> usize {
    let is_folded = rows.dim == rows.joined - 1;
    let height = if is_folded { 1 } else { space.lens[rows.dim] };
    let mut buffered = space.tracks.iter().zip(feeds);
    let is_transposed = |(track, &feed): (&Track, &Feed)| {
        feed == Feed::Columns && transposes_along(track, rows.dim)
    };
    let least_rows = if buffered.any(is_transposed) {
        TRANSPOSED_ROWS
    } else if needs.per_column > 0 && needs.bytes(1, rows.len) > room {
        LEAST_REUSE
    } else {
        1
    };
    let least_rows = least_rows.min(height);
    let spare = room.saturating_sub(needs.bytes(least_rows, 0));
    let per_column = needs.per_column + needs.per_element * least_rows;
    let columns = spare.checked_div(per_column).unwrap_or(usize::MAX);
    if is_folded && needs.per_column > 0 {
        let inner = space.elements_within(rows.joined - 1);
        let whole_steps = inner.saturating_mul(period(inner, rows.step));
        let pays = whole_steps <= columns.min(rows.len / LEAST_REPEATS);
        let least = if pays { whole_steps } else { 0 };
        return columns.min(REPEATED_COLUMNS.max(least));
    }
    columns
}

/// Whether a track's neighbours in memory lie along `dim`, and far apart along a row.
#[inline]
pub(crate) fn transposes_along(track: &Track, dim: usize) -> bool {
    // Up to four channels are shuffled apart without a tile.
    let nearest = track.strides[dim].unsigned_abs();
    (1..=4).contains(&nearest) && track.strides[0].unsigned_abs() > nearest
}

/// One tile of a space.
#[derive(Debug)]
pub(crate) struct Tile {
    pub(crate) origin: Dims<usize>,
    pub(crate) chunk: usize,
    pub(crate) rows: usize,
    /// A bit for each dimension along which it lies elsewhere than the tile before.
    pub(crate) moved: u32,
}

impl Tile {
    #[inline]
    pub(crate) fn first(space: &Space, rows: &Rows, tiling: &Tiling) -> Self {
        let mut tile = Self {
            origin: [0; MAX_DIMS],
            chunk: 0,
            rows: 0,
            moved: 0,
        };
        tile.measure(space, rows, tiling);
        tile
    }

    /// Its indices along `dim`. Where rows are chunks of one dimension, that has all of them.
    #[inline]
    pub(crate) fn extent(&self, space: &Space, rows: &Rows, dim: usize) -> usize {
        let height = if dim == rows.dim { self.rows } else { 1 };
        match (dim + 1).cmp(&rows.joined) {
            core::cmp::Ordering::Less => space.lens[dim],
            core::cmp::Ordering::Equal => self.chunk * height,
            core::cmp::Ordering::Greater => height,
        }
    }

    /// Whether a track may have other values here than at the tile before.
    #[inline]
    pub(crate) fn has_moved(&self, track: &Track) -> bool {
        let mut moved = self.moved;
        while moved != 0 && track.strides[moved.trailing_zeros() as usize] == 0 {
            moved &= moved - 1;
        }
        moved != 0
    }

    /// Moves to the next tile in the tiling's order, if there is one.
    #[inline]
    pub(crate) fn advance(&mut self, space: &Space, rows: &Rows, tiling: &Tiling) -> bool {
        self.moved = 0;
        let mut has_next = tiling.goes_down && self.move_along(space, rows, rows.dim);
        let mut dim = rows.joined - 1;
        while !has_next && dim < space.rank {
            let is_done = (tiling.goes_down && dim == rows.dim) || Some(dim) == tiling.layer_dim;
            has_next = !is_done && self.move_along(space, rows, dim);
            dim += 1;
        }
        if has_next {
            self.measure(space, rows, tiling);
        }
        has_next
    }

    /// Moves on along `dim`, or else back to its start. Returns whether it moved on.
    #[inline(always)]
    fn move_along(&mut self, space: &Space, rows: &Rows, dim: usize) -> bool {
        let next = self.origin[dim] + self.extent(space, rows, dim);
        let origin = if next < space.lens[dim] { next } else { 0 };
        self.moved |= u32::from(origin != self.origin[dim]) << dim;
        self.origin[dim] = origin;
        origin != 0
    }

    /// Sizes the tile so that what it leaves of its row is nothing, or at least a step.
    #[inline]
    fn measure(&mut self, space: &Space, rows: &Rows, tiling: &Tiling) {
        let outer = rows.joined - 1;
        let left = space.lens[outer] - self.origin[outer];
        self.chunk = left.min(tiling.chunk);
        self.rows = 1;
        if rows.dim != outer {
            self.rows = tiling
                .rows
                .min(space.lens[rows.dim] - self.origin[rows.dim]);
        } else if left > tiling.chunk {
            self.rows = tiling.rows.min(left / tiling.chunk);
        }
        let rest = left - self.extent(space, rows, outer);
        if rest == 0 || rest * tiling.inner >= rows.step {
            return;
        }
        if rows.dim == outer && self.rows > 1 {
            self.rows -= 1;
        } else {
            // Giving up whole steps keeps an output that is read in place to one ragged chunk.
            self.chunk -= rows.step.div_ceil(tiling.inner);
        }
    }
}
