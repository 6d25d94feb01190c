//! Finds the extremes of a tile of groups, by presenting `x` to the vector loops as planes of `f32`.

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU32, Ordering};

use super::extremes::{Extremes, MAX_LANES, Plane};
use super::groups::{Dim, Groups, TILE, X, advance, places};
use crate::abi::routine::Routine as Code;
use crate::operand::argument::Argument;
use crate::ops::parts;
use crate::ops::shim::{self as schedule, Stages};
use crate::tensor::{Layout, Raw};
use crate::{DType, Isa, Options, Threads, View, qkernel};

// Rounding keeps the order, so the extremes of rounded `f64` are the rounded extremes.
#[qkernel(crate = crate, input = [f16, bf16, f32, f64])]
pub(in crate::ops) fn to_f32(x: Input) -> f32 {
    x
}

/// The elements that are converted or gathered at a time, which keeps them in the first-level cache.
const STAGED: usize = 4096;
/// Fewer elements than this along a dimension do not fill a vector.
const SHORT: usize = 4;
/// A low estimate of the time per element, in nanoseconds.
const ELEMENT_NS: f32 = 0.04;

/// How many pieces to share a scan of `elements` among.
pub(super) fn pieces(threads: &Threads, elements: usize) -> usize {
    threads.pieces(elements as f32 * ELEMENT_NS)
}

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    pub(super) x: View<'a>,
    /// [`to_f32`] for the dtype of `x`.
    pub(super) load: &'static Code,
    /// The CPU has it.
    pub(super) isa: Isa,
    pub(super) threads: Threads<'a>,
}

impl Scanner<'_> {
    /// Finds the extremes of each group of a tile, in row-major order. They start at 0.
    ///
    /// # Safety
    /// The tile's elements are elements of `x`.
    pub(super) unsafe fn scan(&self, tile: &Groups, extremes: Extremes) {
        // SAFETY: the caller's.
        unsafe {
            match pieces(&self.threads, tile.elements()) {
                _ if tile.elements() == 0 => {}
                ..=1 => self.scan_here(tile, extremes),
                pieces => self.scan_shared(tile, pieces, extremes),
            }
        }
    }

    /// Gives each thread a part of every group.
    ///
    /// # Safety
    /// As for [`Self::scan`].
    #[inline(never)]
    unsafe fn scan_shared(&self, tile: &Groups, pieces: usize, extremes: Extremes) {
        let dims = 0..tile.within.len();
        let outermost = dims.clone().find(|&dim| tile.within[dim].len >= pieces);
        let cut = outermost
            .or_else(|| dims.max_by_key(|&dim| tile.within[dim].len))
            .unwrap_or(0);
        let Dim { len, strides } = tile.within[cut];
        let size = len.div_ceil(pieces);
        // On either side of zero, the bits of a float grow with its magnitude.
        let shared = [const { [const { AtomicU32::new(0) }; 2] }; TILE];
        self.threads.for_each(len.div_ceil(size), &|index| {
            let mut piece = Groups {
                origin: advance(tile.origin, strides, index * size),
                ..tile.clone()
            };
            piece.within[cut].len = size.min(len - index * size);
            let (mut lo, mut hi) = ([0.0; TILE], [0.0; TILE]);
            // SAFETY: the piece is within the tile.
            unsafe {
                self.scan_here(
                    &piece,
                    Extremes {
                        lo: &mut lo,
                        hi: &mut hi,
                    },
                )
            };
            for (group, [least, greatest]) in shared[..tile.count()].iter().enumerate() {
                least.fetch_max(lo[group].to_bits(), Ordering::Relaxed);
                greatest.fetch_max(hi[group].to_bits(), Ordering::Relaxed);
            }
        });
        for (group, pair) in shared[..tile.count()].iter().enumerate() {
            [extremes.lo[group], extremes.hi[group]] = pair
                .each_ref()
                .map(|bits| f32::from_bits(bits.load(Ordering::Relaxed)));
        }
    }

    /// Each plane spans the last dimension across the groups, and one within them.
    ///
    /// # Safety
    /// As for [`Self::scan`], and the tile has elements.
    unsafe fn scan_here(&self, tile: &Groups, mut extremes: Extremes) {
        let (mut outer_across, mut outer_within) = (tile.across.clone(), tile.within.clone());
        let across = outer_across.remove(outer_across.len() - 1);
        let innermost =
            Some(outer_within.len() - 1).filter(|&dim| outer_within[dim].len >= MAX_LANES);
        let longest = (0..outer_within.len()).max_by_key(|&dim| outer_within[dim].len);
        let within = outer_within.remove(innermost.or(longest).unwrap_or(0));
        let by_column =
            across.len > 1 && (across.strides[X] < within.strides[X] || within.len < SHORT);
        for (line, origin) in places(tile.origin, &outer_across).enumerate() {
            for place in places(origin, &outer_within) {
                let (rows, columns) = if by_column {
                    (within, across)
                } else {
                    (across, within)
                };
                let extremes = extremes.part(line * across.len, across.len);
                // SAFETY: the plane is within the tile.
                unsafe { self.scan_plane(place[X], [rows, columns], by_column, extremes) };
            }
        }
    }

    /// # Safety
    /// The plane's elements, from the one at `offset`, are elements of `x`.
    unsafe fn scan_plane(
        &self,
        offset: isize,
        [rows, columns]: [Dim; 2],
        by_column: bool,
        extremes: Extremes,
    ) {
        let (x, pitch) = (self.x.raw(), rows.strides[X] as usize);
        let adjacent = x.dtype == DType::F32 && (columns.strides[X] == 1 || columns.len == 1);
        let fills_vectors = columns.len >= SHORT || pitch == columns.len || rows.len < MAX_LANES;
        // SAFETY: the caller's, and `x` is initialised.
        unsafe {
            if adjacent && fills_vectors {
                let start = x.ptr.cast::<f32>().wrapping_offset(offset);
                self.reduce(
                    Plane {
                        start,
                        rows: rows.len,
                        columns: columns.len,
                        pitch,
                    },
                    by_column,
                    extremes,
                );
            } else {
                self.scan_staged(offset, [rows, columns], by_column, extremes);
            }
        }
    }

    /// # Safety
    /// As for [`Self::scan_plane`].
    #[inline(never)]
    unsafe fn scan_staged(
        &self,
        offset: isize,
        [rows, columns]: [Dim; 2],
        by_column: bool,
        mut extremes: Extremes,
    ) {
        let mut buffer = MaybeUninit::<[f32; STAGED]>::uninit();
        let (x, start) = (self.x.raw(), buffer.as_mut_ptr().cast::<f32>());
        let (width, strides) = (
            columns.len.min(STAGED),
            [rows.strides[X], columns.strides[X]],
        );
        for row in (0..rows.len).step_by(STAGED / width) {
            for column in (0..columns.len).step_by(width) {
                let shape = [
                    (STAGED / width).min(rows.len - row),
                    width.min(columns.len - column),
                ];
                let from = Layout::strided(&shape, &strides, x.dtype)
                    .expect("a part of `x` fits as the whole does");
                let to = Layout::contiguous(&shape).expect("the buffer is small");
                let offset = offset + row as isize * strides[0] + column as isize * strides[1];
                // SAFETY: the caller's.
                let source = unsafe { parts::window(&x, offset, &from) };
                let target = Raw {
                    ptr: start.cast(),
                    layout: Some(&to),
                    dtype: DType::F32,
                    uninit: true,
                    ..source
                };
                let arguments = [Argument::plain(source), Argument::plain(target)];
                schedule::run(
                    &Stages::only(self.load),
                    &["x", "buffer"],
                    &Options::new().isa(self.isa),
                    &arguments,
                )
                .expect("the shapes are equal, and the CPU has the instruction set");
                let part = if by_column {
                    extremes.part(column, shape[1])
                } else {
                    extremes.part(row, shape[0])
                };
                // SAFETY: just written.
                unsafe {
                    self.reduce(
                        Plane {
                            start,
                            rows: shape[0],
                            columns: shape[1],
                            pitch: shape[1],
                        },
                        by_column,
                        part,
                    )
                };
            }
        }
    }

    /// # Safety
    /// The plane's elements are initialised and readable.
    unsafe fn reduce(&self, plane: Plane, by_column: bool, extremes: Extremes) {
        // SAFETY: the caller's.
        unsafe {
            if by_column {
                plane.reduce_columns(self.isa, extremes)
            } else {
                plane.reduce_rows(self.isa, extremes)
            }
        }
    }
}
