//! A table of bytes that is a straight line, rounded and saturated, as a requantisation's is. Where looking up 256
//! entries takes dozens of shuffles, one 16-bit multiply gives the same bytes. The line is fitted to all of them.

use crate::abi::frame::Frame;
use crate::abi::loops::for_each_step;
use crate::abi::parts::store_parts;
use crate::simd::{Simd, VectorTask};

const FRACTION_BITS: u32 = 16;
const ONE: i32 = 1 << FRACTION_BITS;
/// A steeper line would overflow its 16-bit lanes.
const MAX_SLOPE: i32 = 32 * ONE;
/// How many offsets to try for the line's fractional start. A few hundred are usual.
const OFFSETS: i32 = 8192;
/// Stands for the missing bound of a saturated entry.
const FAR: i32 = 1 << 30;

/// With `u = code + offset`, the result is `u * whole + (u * fraction >> 16) + constant`, clamped, then flipped.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    signed_codes: bool,
    offset: u16,
    whole: u16,
    fraction: u16,
    constant: u16,
    least: u8,
    greatest: u8,
    /// 0x80 if the results are signed.
    flip: u8,
}

/// Finds the line through a table, if there is one.
pub(super) struct Fit<'a> {
    pub(super) table: &'a [u8; 256],
    pub(super) signed_codes: bool,
}

impl VectorTask for Fit<'_> {
    type Output = Option<Line>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Option<Line> {
        self.fit()
    }

    fn run_scalar(self) -> Option<Line> {
        self.fit()
    }
}

impl Fit<'_> {
    #[inline(always)]
    fn fit(self) -> Option<Line> {
        // From the least code to the greatest, and as unsigned results if that makes them monotonic.
        let mut results = *self.table;
        if self.signed_codes {
            let (low, high) = results.split_at_mut(128);
            low.swap_with_slice(high);
        }
        let flip = if is_monotonic(&results) { 0 } else { 0x80 };
        results.iter_mut().for_each(|result| *result ^= flip);
        let (least, greatest) = (results[0].min(results[255]), results[0].max(results[255]));
        let first = results
            .iter()
            .position(|&result| result != results[0])
            .filter(|_| is_monotonic(&results))?;
        let last = results
            .iter()
            .rposition(|&result| result != results[255])
            .filter(|&last| last > first)?;

        let (mut floors, mut ceilings) = ([0; 256], [0; 256]);
        for ((&result, floor), ceiling) in results.iter().zip(&mut floors).zip(&mut ceilings) {
            *floor = if result == least {
                -FAR
            } else {
                i32::from(result) * ONE
            };
            *ceiling = if result == greatest {
                FAR
            } else {
                i32::from(result) * ONE + ONE - 1
            };
        }
        let (rise, run) = (
            i32::from(results[last]) - i32::from(results[first]),
            (last - first) as i32,
        );
        let [gentlest, steepest] =
            [rise - 1, rise + 1].map(|rise| (rise * ONE / run).clamp(-MAX_SLOPE, MAX_SLOPE));
        let (slope, earliest, latest) = widest_slope(&floors, &ceilings, gentlest..steepest)?;

        // The multiply has no room for a fractional start, but moving the codes along the line gives it one.
        let (whole, fraction) = (slope >> FRACTION_BITS, slope & (ONE - 1));
        let above_earliest = |shift: i32| (shift * fraction).wrapping_sub(earliest) & (ONE - 1);
        let shift = (0..OFFSETS).find(|&shift| above_earliest(shift) <= latest - earliest)?;
        let start = (earliest + above_earliest(shift) - shift * fraction) >> FRACTION_BITS;
        Some(Line {
            signed_codes: self.signed_codes,
            offset: (shift + if self.signed_codes { 128 } else { 0 }) as u16,
            whole: whole as u16,
            fraction: fraction as u16,
            constant: (start - shift * whole) as u16,
            least,
            greatest,
            flip,
        })
    }
}

#[inline(always)]
fn is_monotonic(results: &[u8; 256]) -> bool {
    let (mut rises, mut falls) = (false, false);
    for (before, after) in results.iter().zip(&results[1..]) {
        (rises, falls) = (rises | (before < after), falls | (before > after));
    }
    !(rises && falls)
}

/// The least and greatest start from which a line of `slope` stays between the bounds.
#[inline(always)]
fn starts(floors: &[i32; 256], ceilings: &[i32; 256], slope: i32) -> (i32, i32) {
    let (mut earliest, mut latest) = (-FAR, FAR);
    for (index, (floor, ceiling)) in floors.iter().zip(ceilings).enumerate() {
        (earliest, latest) = (
            earliest.max(floor - slope * index as i32),
            latest.min(ceiling - slope * index as i32),
        );
    }
    (earliest, latest)
}

/// The slope with the most starts, and those. Their count is concave in the slope, so bisection finds it.
#[inline(always)]
fn widest_slope(
    floors: &[i32; 256],
    ceilings: &[i32; 256],
    mut slopes: core::ops::Range<i32>,
) -> Option<(i32, i32, i32)> {
    while slopes.start < slopes.end {
        let middle = slopes.start + (slopes.end - slopes.start) / 2;
        let (here, next) = (
            starts(floors, ceilings, middle),
            starts(floors, ceilings, middle + 1),
        );
        if here.1 - here.0 < -4 * ONE {
            // No line comes near the table.
            return None;
        }
        slopes = if here.1 - here.0 < next.1 - next.0 {
            middle + 1..slopes.end
        } else {
            slopes.start..middle
        };
    }
    let (earliest, latest) = starts(floors, ceilings, slopes.start);
    (earliest <= latest).then_some((slopes.start, earliest, latest))
}

/// Applies a line.
pub(super) struct Apply<'a> {
    line: Line,
    frame: &'a Frame<'a>,
}

impl<'a> Apply<'a> {
    /// # Safety
    /// The frame is valid, at least a register wide, and its strips are the codes and the results.
    pub(super) unsafe fn new(line: Line, frame: &'a Frame<'a>) -> Self {
        Self { line, frame }
    }

    #[inline(always)]
    fn rows<S: Simd, const SIGNED: bool, const STEEP: bool>(self, simd: S) {
        let line = self.line;
        let Frame {
            rows,
            columns,
            strips,
            streaming,
            ..
        } = *self.frame;
        for row in 0..rows {
            let input = strips[0].at(row, 0).ptr;
            let output = strips[1].at(row, 0).ptr;
            for_each_step!(column in columns, S::BYTES, {
                let mut halves = [simd.splat_8(0); 2];
                for (index, half) in halves.iter_mut().enumerate() {
                    let start = input.wrapping_add(column + index * S::BYTES / 2);
                    // SAFETY: the row holds a register of codes from this column.
                    let codes = unsafe { if SIGNED { simd.load_i8_16(start) } else { simd.load_u8_16(start) } };
                    let moved = simd.add_16(codes, simd.splat_16(line.offset));
                    *half = simd.add_16(simd.mul_high_u16(moved, simd.splat_16(line.fraction)), simd.splat_16(line.constant));
                    if STEEP {
                        *half = simd.add_16(*half, simd.mul_16(moved, simd.splat_16(line.whole)));
                    }
                }
                let bytes = simd.min_u8(simd.pack_i16_u8(halves[0], halves[1]), simd.splat_8(line.greatest));
                let bytes = simd.xor(simd.max_u8(bytes, simd.splat_8(line.least)), simd.splat_8(line.flip));
                // SAFETY: the row has room for their results.
                unsafe { store_parts(simd, output.add(column), [bytes], streaming) };
            });
        }
    }
}

impl VectorTask for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        match (self.line.signed_codes, self.line.whole != 0) {
            (false, false) => self.rows::<S, false, false>(simd),
            (false, true) => self.rows::<S, false, true>(simd),
            (true, false) => self.rows::<S, true, false>(simd),
            (true, true) => self.rows::<S, true, true>(simd),
        }
    }

    fn run_scalar(self) {
        unreachable!("scalar code uses no table")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(line: Line, code: u8) -> u8 {
        let wide = if line.signed_codes {
            code as i8 as u16
        } else {
            code.into()
        };
        let moved = wide.wrapping_add(line.offset);
        let high = ((u32::from(moved) * u32::from(line.fraction)) >> 16) as u16;
        let sum = high
            .wrapping_add(line.constant)
            .wrapping_add(moved.wrapping_mul(line.whole)) as i16;
        sum.clamp(line.least.into(), line.greatest.into()) as u8 ^ line.flip
    }

    #[test]
    fn nearly_every_requantisation_fits_and_every_fit_is_exact() {
        let (trials, mut fitted) = (2000, 0);
        for trial in 0..trials {
            let (signed_codes, signed_results) = (trial % 2 == 0, trial % 3 == 0);
            let slope = 0.05 * 1.002_71_f64.powi(trial) * if trial % 7 == 0 { -1.0 } else { 1.0 };
            let table = core::array::from_fn(|code| {
                let centred = if signed_codes {
                    f64::from(code as i8)
                } else {
                    code as f64 - 121.0
                };
                let result = (centred * slope + f64::from(trial % 41)).round();
                if signed_results {
                    result.clamp(-127.0, 127.0) as i8 as u8
                } else {
                    (result + 100.0) as u8
                }
            });
            if let Some(line) = (Fit {
                table: &table,
                signed_codes,
            })
            .fit()
            {
                assert_eq!(
                    core::array::from_fn(|code| evaluate(line, code as u8)),
                    table,
                    "slope {slope}"
                );
                fitted += 1;
            }
        }
        assert!(fitted > trials * 97 / 100, "{fitted} of {trials}");
    }

    #[test]
    fn a_step_too_steep_for_the_lanes_does_not_fit() {
        for slope in [100, 150, -150] {
            let table =
                core::array::from_fn(|code| ((code as i32 - 128) * slope + 10).clamp(0, 255) as u8);
            assert!(
                Fit {
                    table: &table,
                    signed_codes: false
                }
                .fit()
                .is_none(),
                "slope {slope}"
            );
        }
    }

    #[test]
    fn a_curve_or_a_constant_does_not_fit() {
        let tables: [[u8; 256]; 3] = [
            core::array::from_fn(|x| (x * x / 256) as u8),
            core::array::from_fn(|x| (x * 3) as u8),
            [9; 256],
        ];
        assert!(tables.iter().all(|table| {
            Fit {
                table,
                signed_codes: false,
            }
            .fit()
            .is_none()
        }));
    }
}
