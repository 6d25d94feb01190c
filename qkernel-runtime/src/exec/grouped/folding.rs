//! One fold's way through the stretches of a tile, in the order that the promise fixes.
//!
//! The sums of runs are paired as a binary counter carries. A total has levels: the sum of run `n`
//! goes to the level above as many as `n` has set bits, and merges down once for each of its
//! trailing ones. What is left at the end merges from the top, which is where an odd last sum of
//! each round would have moved on unchanged. A fold that is free to reorder treats all as one run.

use crate::fold::{Folder, PARTIALS, RUN, Terms, Tile};
use crate::isa::Isa;
use crate::plan::groups::{Arrangement, LONGEST_STRETCH};

pub(super) struct Folding<'a> {
    pub(super) isa: Isa,
    pub(super) folder: &'a Folder,
    pub(super) arrangement: Arrangement,
    pub(super) groups: usize,
    /// The total's levels, each with a value for each group.
    pub(super) levels: *mut u8,
    pub(super) level_bytes: usize,
    /// `width` rows of a value for each group. Position `i` goes to row `i % width`.
    pub(super) partials: *mut u8,
    /// 0 if whole lines are folded at once, or whole runs of the columns of a float sum.
    pub(super) width: usize,
}

impl Folding<'_> {
    fn level(&self, level: u32) -> *mut u8 {
        self.levels.wrapping_add(level as usize * self.level_bytes)
    }

    /// Adds the stretch that follows `before` positions. After the last, level 0 is the total.
    ///
    /// # Safety
    /// The tile holds the folder's terms, the buffers are as the plan sized them, and the earlier
    /// stretches have been added.
    #[inline]
    pub(super) unsafe fn add(&self, tile: &Tile, before: usize, is_last: bool) {
        let len = self.arrangement.of_rows(tile.rows, tile.columns);
        // SAFETY: the plan gives an ordered fold with no partials whole runs, and several only of a
        // single group. It gives one with partials stretches that lie within a run.
        unsafe {
            if self.width > 0 {
                self.add_to_partials(tile, before, len, is_last);
            } else if self.arrangement == Arrangement::Lanes {
                self.add_columns(tile, before / RUN);
            } else if !self.folder.is_ordered {
                self.folder
                    .across(self.isa, tile, self.level(u32::from(before > 0)));
                if before > 0 {
                    self.merge_down(1);
                }
            } else if len <= RUN {
                self.folder
                    .across(self.isa, tile, self.level_of(before / RUN));
                self.carry(before / RUN);
            } else {
                self.add_runs(tile, before / RUN);
            }
            if is_last && self.folder.is_ordered {
                let runs = (before + len).div_ceil(RUN);
                for level in (1..runs.count_ones()).rev() {
                    self.merge_down(level);
                }
            }
        }
    }

    fn level_of(&self, run: usize) -> *mut u8 {
        self.level(run.count_ones())
    }

    /// # Safety
    /// This level and the one below hold values.
    unsafe fn merge_down(&self, level: u32) {
        // SAFETY: the two levels are apart, and each holds a value for each group.
        unsafe {
            self.folder.merge(
                self.isa,
                self.level(level - 1),
                self.level(level),
                self.groups,
            )
        };
    }

    /// # Safety
    /// The run's level holds its values, and the runs before it have been carried.
    unsafe fn carry(&self, run: usize) {
        let top = run.count_ones();
        for level in (top + 1 - run.trailing_ones()..=top).rev() {
            // SAFETY: each set bit of `run` stands for a level that holds values.
            unsafe { self.merge_down(level) };
        }
    }

    /// Sums a run of each column, one partial after another. Taken in the order of their reversed
    /// bits, the partials are halved just as runs are paired, so they too go through the levels.
    ///
    /// # Safety
    /// The tile's rows are run `run`. If they outnumber the partials, there are levels for those.
    unsafe fn add_columns(&self, tile: &Tile, run: usize) {
        // SAFETY: each partial's rows are the tile's, and its level has a value for each column.
        unsafe {
            if tile.rows <= PARTIALS {
                self.folder
                    .whole_columns(self.isa, tile, self.level_of(run));
                return self.carry(run);
            }
            for turn in 0..PARTIALS {
                let first = turn.reverse_bits() >> (usize::BITS - PARTIALS.ilog2());
                let every_turn = |terms: Terms| Terms {
                    ptr: terms.ptr.wrapping_offset(terms.pitch * first as isize),
                    pitch: terms.pitch.wrapping_mul(PARTIALS as isize),
                };
                let rows = Tile {
                    terms: every_turn(tile.terms),
                    factors: every_turn(tile.factors),
                    rows: (tile.rows - first).div_ceil(PARTIALS),
                    ..*tile
                };
                let number = run * PARTIALS + turn;
                self.folder
                    .start(self.isa, self.level_of(number), self.groups);
                self.folder.down(self.isa, &rows, self.level_of(number));
                self.carry(number);
            }
        }
    }

    /// Sums several runs of one group as the rows of a tile, which hides the additions' latency.
    ///
    /// # Safety
    /// The tile is one line that starts at run `first`.
    unsafe fn add_runs(&self, line: &Tile, first: usize) {
        let Folder {
            term_bytes,
            total_bytes,
            ..
        } = *self.folder;
        let runs_from = |run: usize, rows: usize, columns: usize| {
            let by_runs = |terms: Terms| Terms {
                ptr: terms.ptr.wrapping_add(run * RUN * term_bytes),
                pitch: (RUN * term_bytes) as isize,
            };
            Tile {
                terms: by_runs(line.terms),
                factors: by_runs(line.factors),
                rows,
                columns,
                ..*line
            }
        };
        let whole = line.columns / RUN;
        let rest = line.columns % RUN;
        let mut sums = [0.0_f64; LONGEST_STRETCH / RUN];
        let sums = sums.as_mut_ptr().cast::<u8>();
        // SAFETY: the runs are parts of the line, and a stretch has at most as many as `sums` holds.
        unsafe {
            self.folder
                .across(self.isa, &runs_from(0, whole, RUN), sums);
            if rest > 0 {
                let last = sums.add(whole * total_bytes);
                self.folder
                    .across(self.isa, &runs_from(whole, 1, rest), last);
            }
            for run in 0..line.columns.div_ceil(RUN) {
                let sum = sums.add(run * total_bytes);
                self.level_of(first + run)
                    .copy_from_nonoverlapping(sum, total_bytes);
                self.carry(first + run);
            }
        }
    }

    /// # Safety
    /// The tile has `len` positions, from a multiple of the width. If it is lines, it is one.
    unsafe fn add_to_partials(&self, tile: &Tile, before: usize, len: usize, is_last: bool) {
        let run_len = if self.folder.is_ordered {
            RUN
        } else {
            usize::MAX
        };
        let row_bytes = self.groups * self.folder.total_bytes;
        // SAFETY: the partials have `width` rows, and halving merges the upper half of those left
        // into the lower.
        unsafe {
            if before.is_multiple_of(run_len) {
                self.folder
                    .start(self.isa, self.partials, self.width * self.groups);
            }
            self.spread(tile, len);
            if !is_last && !(before + len).is_multiple_of(run_len) {
                return;
            }
            let mut half = self.width / 2;
            while half > 0 {
                let upper = self.partials.add(half * row_bytes);
                self.folder
                    .merge(self.isa, self.partials, upper, half * self.groups);
                half /= 2;
            }
            let run = before / run_len;
            self.level_of(run)
                .copy_from_nonoverlapping(self.partials, row_bytes);
            self.carry(run);
        }
    }

    /// Folds each position into its row of partials.
    ///
    /// # Safety
    /// As for [`Self::add_to_partials`], and the partials hold values.
    unsafe fn spread(&self, tile: &Tile, len: usize) {
        let dense = (self.groups * self.folder.term_bytes) as isize;
        let distance = |terms: Terms| self.arrangement.of_rows(terms.pitch, dense);
        let every_turn = |first: usize, rows: usize, columns: usize| {
            let moved = |terms: Terms| Terms {
                ptr: terms.ptr.wrapping_offset(distance(terms) * first as isize),
                pitch: distance(terms).wrapping_mul(self.width as isize),
            };
            Tile {
                terms: moved(tile.terms),
                factors: moved(tile.factors),
                rows,
                columns,
                ..*tile
            }
        };
        let turns = len / self.width;
        let rest = len % self.width;
        // SAFETY: each call takes positions of the tile, and as many partials as it has columns.
        unsafe {
            if distance(tile.terms) == dense && distance(tile.factors) == dense {
                // A turn of positions then lies as the partials do, and is one row.
                if turns > 0 {
                    let whole = every_turn(0, turns, self.width * self.groups);
                    self.folder.down(self.isa, &whole, self.partials);
                }
                if rest > 0 {
                    let last = every_turn(len - rest, 1, rest * self.groups);
                    self.folder.down(self.isa, &last, self.partials);
                }
                return;
            }
            for row in 0..self.width.min(len) {
                let positions = every_turn(row, turns + usize::from(row < rest), self.groups);
                let partials = self
                    .partials
                    .add(row * self.groups * self.folder.total_bytes);
                self.folder.down(self.isa, &positions, partials);
            }
        }
    }
}
