//! The partial sums that a summing loop keeps of the terms that it stores.
//!
//! The term at column `i` is added to partial `i % PARTIALS`, in the order of the columns, which is
//! how any run of a float sum begins. A fold of the partials alone then gives the run's sum.

use super::frame::Frame;
use super::parts::each_part;
use crate::fold::PARTIALS;
use crate::simd::{Simd, unaligned};

/// Those of one row.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Partials(pub(crate) [f32; PARTIALS]);

/// Runs the map, and writes each row's partials of the first link that it stores, which is `f32`.
///
/// # Safety
/// As for a uniform [`Loop`](super::frame::Loop), with one layer of whole steps that is not
/// streamed, and room for the partials of each row.
pub(crate) type SummingLoop = unsafe fn(&Frame, *mut Partials);

impl Partials {
    pub(super) const ZERO: Self = Self([0.0; PARTIALS]);

    /// Adds the step at `column` of a row, for a program with this `unit`. The optimiser takes its
    /// terms from the registers that were just stored, and keeps the partials of long steps there too.
    ///
    /// # Safety
    /// The row has that step, and the column is a multiple of a step's length.
    #[inline(always)]
    pub(super) unsafe fn add_step<S: Simd>(
        &mut self,
        simd: S,
        unit: usize,
        row: *const u8,
        column: usize,
    ) {
        let step = S::BYTES / unit;
        let lanes = S::BYTES / size_of::<f32>();
        let first = if step < PARTIALS { column } else { 0 };
        let partials = self.0.as_mut_ptr();
        each_part!(part in 4 => if part * lanes < step {
            // SAFETY: the step has this register, which starts at a multiple of its lanes.
            unsafe {
                let terms = simd.load(row.add((column + part * lanes) * size_of::<f32>()));
                let own = partials.add((first + part * lanes) % PARTIALS).cast::<u8>();
                unaligned::write(own, simd.add_f32(unaligned::read(own), terms));
            }
        });
    }
}
