//! The vector loops that find the least and greatest `f32` of each row or column of a plane.
//!
//! Every running value starts at +0 and is replaced only by one strictly beyond it. So NaN is ignored, no running value
//! is NaN or -0, and neither the order of the elements nor reading one twice matters.

use crate::Isa;
use crate::simd::{Simd, VectorTask, dispatch};

/// The lanes of the widest vector.
pub(super) const MAX_LANES: usize = 16;
/// Independent chains that hide the latency of a minimum.
const ACCUMULATORS: usize = 4;
/// The rows that a column takes in between a load and a store of its running values.
const BAND: usize = 8;

/// Running extremes of some groups of elements: `lo <= 0 <= hi`. The slices are equally long.
pub(super) struct Extremes<'a> {
    pub(super) lo: &'a mut [f32],
    pub(super) hi: &'a mut [f32],
}

impl Extremes<'_> {
    pub(super) fn part(&mut self, start: usize, len: usize) -> Extremes<'_> {
        Extremes {
            lo: &mut self.lo[start..][..len],
            hi: &mut self.hi[start..][..len],
        }
    }

    #[inline(always)]
    fn widen(&mut self, group: usize, lo: f32, hi: f32) {
        self.lo[group] = if lo < self.lo[group] {
            lo
        } else {
            self.lo[group]
        };
        self.hi[group] = if hi > self.hi[group] {
            hi
        } else {
            self.hi[group]
        };
    }

    #[inline(always)]
    fn widen_vector<S: Simd>(&mut self, simd: S, first: usize, bounds: Bounds<S>) {
        let [lo, hi] = [&mut *self.lo, &mut *self.hi]
            .map(|all| all[first..][..S::BYTES / 4].as_mut_ptr().cast::<u8>());
        // SAFETY: each points to a register's worth of the slice.
        unsafe {
            simd.store(lo, simd.lesser_f32(bounds.0, simd.load(lo)));
            simd.store(hi, simd.greater_f32(bounds.1, simd.load(hi)));
        }
    }
}

/// Rows of adjacent `f32`, of any alignment.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub(super) start: *const f32,
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// Elements from one row to the next.
    pub(super) pitch: usize,
}

impl Plane {
    #[inline(always)]
    fn at(&self, row: usize, column: usize) -> *const f32 {
        self.start.wrapping_add(row * self.pitch + column)
    }

    /// Widens the extremes of group `n` by row `n`.
    ///
    /// # Safety
    /// The plane's elements are initialised and readable.
    pub(super) unsafe fn reduce_rows(self, isa: Isa, extremes: Extremes) {
        dispatch(fitting(isa, self.columns), Rows(self, extremes));
    }

    /// Widens the extremes of group `n` by column `n`.
    ///
    /// # Safety
    /// The plane's elements are initialised and readable.
    pub(super) unsafe fn reduce_columns(mut self, isa: Isa, mut extremes: Extremes) {
        if self.columns < MAX_LANES && self.pitch == self.columns && self.rows >= 2 * MAX_LANES {
            // Short rows that touch are read many at a time, as one row of whole vectors.
            let (rows, columns) = (self.rows / MAX_LANES, self.columns * MAX_LANES);
            let (mut lo, mut hi) = ([0.0; MAX_LANES * MAX_LANES], [0.0; MAX_LANES * MAX_LANES]);
            let joined = Self {
                rows,
                columns,
                pitch: columns,
                ..self
            };
            dispatch(
                isa,
                Columns(
                    joined,
                    Extremes {
                        lo: &mut lo,
                        hi: &mut hi,
                    },
                ),
            );
            for (index, column) in (0..columns).zip((0..self.columns).cycle()) {
                extremes.widen(column, lo[index], hi[index]);
            }
            self = Self {
                start: joined.at(rows, 0),
                rows: self.rows % MAX_LANES,
                ..self
            };
        }
        dispatch(fitting(isa, self.columns), Columns(self, extremes));
    }
}

/// The widest instruction set up to `isa` whose vectors fit a row.
fn fitting(isa: Isa, columns: usize) -> Isa {
    match isa {
        _ if columns >= isa.vector_bits() as usize / 32 => isa,
        Isa::Avx512 => fitting(Isa::Avx2, columns),
        Isa::Avx2 => fitting(Isa::Sse4, columns),
        _ => Isa::Scalar,
    }
}

/// The least and the greatest value of each lane.
type Bounds<S> = (
    <S as crate::simd::Lanes>::Reg,
    <S as crate::simd::Lanes>::Reg,
);

/// `running` wins where `new` is NaN.
#[inline(always)]
fn merge<S: Simd>(simd: S, running: Bounds<S>, new: Bounds<S>) -> Bounds<S> {
    (
        simd.lesser_f32(new.0, running.0),
        simd.greater_f32(new.1, running.1),
    )
}

/// # Safety
/// A register's worth must be readable at `elements`.
#[inline(always)]
unsafe fn include<S: Simd>(simd: S, running: Bounds<S>, elements: *const f32) -> Bounds<S> {
    // SAFETY: the caller's.
    let values = unsafe { simd.load(elements.cast()) };
    merge(simd, running, (values, values))
}

/// Merges each pair of neighbouring lanes, of `a` into the low half and of `b` into the high half.
#[inline(always)]
fn merge_neighbours<S: Simd>(simd: S, a: Bounds<S>, b: Bounds<S>) -> Bounds<S> {
    let a = merge(simd, a, (simd.shr_u64(a.0, 32), simd.shr_u64(a.1, 32)));
    let b = merge(simd, b, (simd.shr_u64(b.0, 32), simd.shr_u64(b.1, 32)));
    (simd.narrow_64(a.0, b.0), simd.narrow_64(a.1, b.1))
}

/// # Safety
/// `len` elements, which fill at least a register, must be readable at `row`.
#[inline(always)]
unsafe fn row_bounds<S: Simd>(simd: S, row: *const f32, len: usize) -> Bounds<S> {
    let (lanes, zero) = (S::BYTES / 4, (simd.splat_32(0), simd.splat_32(0)));
    // SAFETY: every load ends within the row. The last vector, read first, may overlap the one before.
    unsafe {
        let (mut bounds, mut done) = (include(simd, zero, row.add(len - lanes)), 0);
        if len > 2 * ACCUMULATORS * lanes {
            // After the first vector, the loads are aligned, so that none takes two cache lines.
            (bounds, done) = (
                include(simd, bounds, row),
                row.addr().wrapping_neg() % S::BYTES / 4,
            );
            let mut chains = [zero; ACCUMULATORS];
            while done + ACCUMULATORS * lanes <= len {
                for (index, chain) in chains.iter_mut().enumerate() {
                    *chain = include(simd, *chain, row.add(done + index * lanes));
                }
                done += ACCUMULATORS * lanes;
            }
            for chain in chains {
                bounds = merge(simd, bounds, chain);
            }
        }
        while done + lanes < len {
            bounds = include(simd, bounds, row.add(done));
            done += lanes;
        }
        bounds
    }
}

/// The plane is readable, and a row fills a vector of the instruction set that this is dispatched to.
struct Rows<'a>(Plane, Extremes<'a>);

impl VectorTask for Rows<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (Self(plane, mut extremes), lanes) = (self, S::BYTES / 4);
        let batched = plane.rows - plane.rows % lanes;
        let mut batch = [(simd.splat_32(0), simd.splat_32(0)); MAX_LANES];
        // As many rows as lanes fold into one register, which is cheaper than reducing each by itself.
        for first in (0..batched).step_by(lanes) {
            for (row, bounds) in batch[..lanes].iter_mut().enumerate() {
                // SAFETY: a row of the plane.
                *bounds = unsafe { row_bounds(simd, plane.at(first + row, 0), plane.columns) };
            }
            let mut registers = lanes;
            while registers > 1 {
                registers /= 2;
                for index in 0..registers {
                    batch[index] = merge_neighbours(simd, batch[2 * index], batch[2 * index + 1]);
                }
            }
            extremes.widen_vector(simd, first, batch[0]);
        }
        for row in batched..plane.rows {
            // SAFETY: a row of the plane.
            let (lo, hi) = unsafe { row_bounds(simd, plane.at(row, 0), plane.columns) };
            extremes.widen(row, simd.reduce_lesser_f32(lo), simd.reduce_greater_f32(hi));
        }
    }

    fn run_scalar(self) {
        each_element(self.0, self.1, |row, _| row);
    }
}

/// As [`Rows`].
struct Columns<'a>(Plane, Extremes<'a>);

impl VectorTask for Columns<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (Self(plane, mut extremes), lanes) = (self, S::BYTES / 4);
        for first in (0..plane.rows).step_by(BAND) {
            for vector in 0..plane.columns.div_ceil(lanes) {
                let column = (vector * lanes).min(plane.columns - lanes);
                let mut bounds = (simd.splat_32(0), simd.splat_32(0));
                for row in first..plane.rows.min(first + BAND) {
                    // SAFETY: the vector ends within a row of the plane.
                    bounds = unsafe { include(simd, bounds, plane.at(row, column)) };
                }
                extremes.widen_vector(simd, column, bounds);
            }
        }
    }

    fn run_scalar(self) {
        each_element(self.0, self.1, |_, column| column);
    }
}

/// For the plane of a task, which is readable.
fn each_element(plane: Plane, mut extremes: Extremes, group: impl Fn(usize, usize) -> usize) {
    for row in 0..plane.rows {
        for column in 0..plane.columns {
            // SAFETY: an element of the plane.
            let value = unsafe { plane.at(row, column).read_unaligned() };
            extremes.widen(group(row, column), value, value);
        }
    }
}
