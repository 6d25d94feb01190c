//! Runs a checked calibration: shares its params among threads, and fills them a tile at a time.

use core::ops::Range;

use arrayvec::ArrayVec;

use super::extremes::Extremes;
use super::fit::Fit;
use super::formula::ALWAYS_FINITE;
use super::groups::{Groups, SCALE, TILE, ZERO_POINT};
use super::scan::{self, Scanner};
use crate::abi::routine::Routine as Code;
use crate::operand::Values;
use crate::ops::parts;
use crate::ops::shim::param_strides;
use crate::tensor::{Layout, Raw};
use crate::{Error, Granularity, MAX_RANK, Threads, ViewMut};

/// Threads read stretches of `x` of at least this many elements, or they would share cache lines and pages.
const STRETCH: usize = 1024;

/// The outputs have the shape that the granularity asks for.
pub(super) struct Job<'a> {
    pub(super) scanner: Scanner<'a>,
    pub(super) fit: Fit,
    /// The code that corrects the scales of huge values.
    pub(super) keep_finite: &'static Code,
    pub(super) granularity: Granularity,
    /// The resolved granularity. `None` if there is just one group.
    pub(super) layout: Option<(usize, Option<usize>)>,
    /// Each output, and the code that writes it.
    pub(super) scale: (ViewMut<'a>, &'static Code),
    pub(super) zero_point: Option<(ViewMut<'a>, &'static Code)>,
}

/// A division of the params among threads.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    param_axis: usize,
    /// The indices of `axis` for each index of `param_axis`.
    block: usize,
    /// The indices of `param_axis` in each piece.
    size: usize,
}

impl Job<'_> {
    pub(super) fn run(&self) -> Result<(), Error> {
        let Some(cut) = self.cut() else {
            return self.fill();
        };
        let len = self.scale.0.shape()[cut.param_axis];
        self.scanner
            .threads
            .for_each(len.div_ceil(cut.size), &|index| {
                // SAFETY: each piece runs once, and the cut leaves no byte in two of them.
                let piece =
                    unsafe { self.piece(cut, index * cut.size..len.min((index + 1) * cut.size)) };
                piece
                    .and_then(|piece| piece.fill())
                    .expect("a part of a checked call is valid");
            });
        Ok(())
    }

    /// Without a cut, the scanner may still share the elements of each group among threads.
    fn cut(&self) -> Option<Cut> {
        let (x, (axis, block)) = (&self.scanner.x, self.layout?);
        let pieces =
            Some(scan::pieces(&self.scanner.threads, x.len())).filter(|&pieces| pieces > 1)?;
        let per_byte = self
            .zero_point
            .as_ref()
            .map_or(1, |(view, _)| 8_usize.div_ceil(view.dtype().bits()));
        let lens = self
            .scale
            .0
            .shape()
            .iter()
            .enumerate()
            .filter(|&(_, &len)| len >= pieces);
        let cuts = lens.map(|(param_axis, len)| Cut {
            axis: if block.is_some() { param_axis } else { axis },
            param_axis,
            block: block.filter(|_| param_axis == axis).unwrap_or(1),
            size: len.div_ceil(pieces).next_multiple_of(per_byte),
        });
        let stretch = |cut: &Cut| {
            x.strides()[cut.axis]
                .unsigned_abs()
                .saturating_mul(cut.block)
                .saturating_mul(cut.size)
        };
        cuts.filter(|cut| stretch(cut) >= STRETCH && self.keeps_bytes_whole(cut))
            .max_by_key(stretch)
    }

    fn keeps_bytes_whole(&self, cut: &Cut) -> bool {
        self.zero_point.as_ref().is_none_or(|(view, _)| {
            (cut.size..view.shape()[cut.param_axis])
                .step_by(cut.size)
                .all(|index| {
                    // SAFETY: this view is never read or written.
                    unsafe { ViewMut::from_raw(view.raw()) }
                        .split_at(cut.param_axis as isize, index)
                        .is_ok()
                })
        })
    }

    /// # Safety
    /// Nothing else uses the bytes of these params while the piece is in use.
    unsafe fn piece<'s>(&'s self, cut: Cut, params: Range<usize>) -> Result<Job<'s>, Error> {
        let x = self.scanner.x;
        let elements =
            params.start * cut.block..x.shape()[cut.axis].min(params.end.saturating_mul(cut.block));
        let part = |whole: Raw<'s>, code| {
            // SAFETY: the caller's.
            unsafe { parts::slice_mut(&whole, cut.param_axis, params.clone()) }
                .map(|view| (view, code))
        };
        Ok(Job {
            scanner: Scanner {
                x: x.slice(cut.axis as isize, elements)?,
                threads: Threads::Caller,
                ..self.scanner
            },
            scale: part(self.scale.0.raw(), self.scale.1)?,
            zero_point: self
                .zero_point
                .as_ref()
                .map(|(view, code)| part(view.raw(), *code))
                .transpose()?,
            ..*self
        })
    }

    fn fill(&self) -> Result<(), Error> {
        let x = self.scanner.x.raw();
        let strides = |view: &ViewMut| {
            Ok(param_strides(
                "x",
                "scale",
                &view.raw(),
                self.granularity,
                x.shape(),
            )?)
        };
        let sets = match self.layout {
            None => [Some(Groups::whole(&x)), None],
            Some(layout) => {
                let zero_point = self
                    .zero_point
                    .as_ref()
                    .map_or(Ok([0; MAX_RANK]), |(view, _)| strides(view));
                Groups::along(&x, layout, [strides(&self.scale.0)?, zero_point?])
            }
        };
        // SAFETY: the groups were made from these operands.
        sets.iter()
            .flatten()
            .try_for_each(|set| set.for_each_tile(&mut |tile| unsafe { self.fill_tile(tile) }))
    }

    /// # Safety
    /// The tile is within `x` and the outputs.
    unsafe fn fill_tile(&self, tile: &Groups) -> Result<(), Error> {
        let (mut lo, mut hi) = ([0.0; TILE], [0.0; TILE]);
        // SAFETY: the caller's.
        unsafe {
            self.scanner.scan(
                tile,
                Extremes {
                    lo: &mut lo,
                    hi: &mut hi,
                },
            )
        };

        let shape: ArrayVec<usize, MAX_RANK> = tile.across.iter().map(|dim| dim.len).collect();
        let layout = |operand: usize, whole: &Raw| {
            let strides: ArrayVec<isize, MAX_RANK> =
                tile.across.iter().map(|dim| dim.strides[operand]).collect();
            Layout::strided(&shape, &strides, whole.dtype)
        };
        let (dense, found, isa) = (Layout::contiguous(&shape)?, [&lo, &hi], self.scanner.isa);
        let is_huge = |(lo, hi): (&f32, &f32)| *hi > ALWAYS_FINITE || -lo > ALWAYS_FINITE;
        // Counting vectorises, where stopping at the first would not.
        let huge = lo[..dense.len()]
            .iter()
            .zip(&hi)
            .filter(|&pair| is_huge(pair))
            .count();
        // SAFETY: the tile has at most as many groups as the arrays have elements.
        let [lo, hi] = found
            .each_ref()
            .map(|values| unsafe { parts::window(&values.__raw(), 0, &dense) });
        let (scales, code) = (self.scale.0.raw(), self.scale.1);
        let scale_layout = layout(SCALE, &scales)?;
        // SAFETY: the caller's.
        let scales = unsafe { parts::window(&scales, tile.origin[SCALE], &scale_layout) };
        self.fit.write_scales(code, isa, [lo, hi, scales])?;
        if huge > 0 {
            self.fit.keep_finite(self.keep_finite, [lo, hi, scales])?;
        }

        let Some((view, code)) = &self.zero_point else {
            return Ok(());
        };
        let zero_point_layout = layout(ZERO_POINT, &view.raw())?;
        // SAFETY: the caller's.
        let zero_points =
            unsafe { parts::window(&view.raw(), tile.origin[ZERO_POINT], &zero_point_layout) };
        self.fit
            .write_zero_points(code, isa, [scales, lo, hi, zero_points])
    }
}
