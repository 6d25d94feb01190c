//! A table of bytes that is a straight line, rounded and saturated, as a requantisation's is.
//!
//! Where looking up 256 entries takes dozens of shuffles, one 16-bit multiply gives the same bytes.
//! The line is fitted to all of them, in every call, so the fit is vector code too.

use crate::abi::frame::Frame;
use crate::abi::parts::store_parts;
use crate::abi::rows::{for_each_row, for_each_step};
use crate::plan::shortcut::ENTRIES;
use crate::simd::{Simd, VectorTask};

const FRACTION_BITS: u32 = 16;
const ONE: i32 = 1 << FRACTION_BITS;
/// A steeper line would overflow its 16-bit lanes.
const MAX_SLOPE: i32 = 32 * ONE;
/// How many offsets to try for the line's fractional start. A few hundred are usual.
const OFFSETS: u16 = 8192;
/// How many of them are tried without a branch.
const OFFSETS_AT_ONCE: u16 = 128;
/// Stands for the missing bound of a saturated entry.
const FAR: i32 = 1 << 30;
const SIGN: u8 = 0x80;

/// With `u = (code ^ code_flip) + offset`, the result is `u * whole + (u * fraction >> 16) + constant`,
/// clamped, then flipped.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    /// [`SIGN`] if the codes are signed.
    code_flip: u8,
    offset: u16,
    whole: u16,
    fraction: u16,
    constant: u16,
    least: u8,
    greatest: u8,
    /// [`SIGN`] if the results are signed.
    flip: u8,
}

/// Finds the line through a table, if there is one.
pub(super) struct Fit<'a> {
    pub(super) table: &'a [u8; ENTRIES],
    pub(super) signed_codes: bool,
}

impl VectorTask for Fit<'_> {
    type Output = Option<Line>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Option<Line> {
        self.fit()
    }

    fn run_scalar(self) -> Option<Line> {
        unreachable!("scalar code uses no table")
    }
}

impl Fit<'_> {
    #[inline(always)]
    fn fit(self) -> Option<Line> {
        // From the least code to the greatest, and as unsigned results if that makes them monotonic.
        let mut results = *self.table;
        if self.signed_codes {
            let (low, high) = results.split_at_mut(ENTRIES / 2);
            low.swap_with_slice(high);
        }
        let flip = if is_monotonic(&results) { 0 } else { SIGN };
        results.iter_mut().for_each(|result| *result ^= flip);
        let [start, .., end] = results;
        if start == end || !is_monotonic(&results) {
            return None;
        }
        // The entries between these two do not saturate.
        let first = count(&results, start);
        let last = ENTRIES - 1 - count(&results, end);
        if last <= first {
            return None;
        }

        let bounds = Bounds::new(&results);
        let rise = i32::from(results[last]) - i32::from(results[first]);
        let run = (last - first) as i32;
        let slope_of = |rise: i32| (rise * ONE / run).clamp(-MAX_SLOPE, MAX_SLOPE);
        let (slope, earliest, latest) =
            bounds.slope_between(slope_of(rise - 1), slope_of(rise + 1))?;

        // The multiply has no room for a fractional start, but moving the codes along the line
        // gives it one.
        let whole = slope >> FRACTION_BITS;
        let fraction = slope as u16;
        let above_earliest =
            |offset: u16| offset.wrapping_mul(fraction).wrapping_sub(earliest as u16);
        let room = (latest - earliest).min(ONE - 1) as u16;
        let offset = first_offset(|offset| above_earliest(offset) <= room)?;
        let moved = i32::from(offset) * i32::from(fraction);
        let constant = (earliest + i32::from(above_earliest(offset)) - moved) >> FRACTION_BITS;
        Some(Line {
            code_flip: if self.signed_codes { SIGN } else { 0 },
            offset,
            whole: whole as u16,
            fraction,
            constant: (constant - i32::from(offset) * whole) as u16,
            least: start.min(end),
            greatest: start.max(end),
            flip,
        })
    }
}

#[inline(always)]
fn is_monotonic(results: &[u8; ENTRIES]) -> bool {
    // With as many pairs as entries, the loop has no tail.
    let mut next = [results[ENTRIES - 1]; ENTRIES];
    next[..ENTRIES - 1].copy_from_slice(&results[1..]);
    let mut greatest_rise = 0;
    let mut greatest_fall = 0;
    for (&before, &after) in results.iter().zip(&next) {
        greatest_rise = greatest_rise.max(after.saturating_sub(before));
        greatest_fall = greatest_fall.max(before.saturating_sub(after));
    }
    greatest_rise == 0 || greatest_fall == 0
}

/// How many entries have a value that not all of them have.
#[inline(always)]
fn count(results: &[u8; ENTRIES], value: u8) -> usize {
    let matches = results.iter().map(|&result| u8::from(result == value));
    matches.fold(0, u8::wrapping_add).into()
}

#[inline(always)]
fn first_offset(serves: impl Fn(u16) -> bool) -> Option<u16> {
    let mut first = 0;
    while first < OFFSETS {
        let mut least = u16::MAX;
        for step in 0..OFFSETS_AT_ONCE {
            let offset = first + step;
            least = least.min(if serves(offset) { offset } else { u16::MAX });
        }
        if least < u16::MAX {
            return Some(least);
        }
        first += OFFSETS_AT_ONCE;
    }
    None
}

/// The least and the greatest value of the line that gives each entry.
struct Bounds {
    floors: [i32; ENTRIES],
    ceilings: [i32; ENTRIES],
}

impl Bounds {
    #[inline(always)]
    fn new(results: &[u8; ENTRIES]) -> Self {
        let least = results[0].min(results[ENTRIES - 1]);
        let greatest = results[0].max(results[ENTRIES - 1]);
        let mut bounds = Self {
            floors: [0; ENTRIES],
            ceilings: [0; ENTRIES],
        };
        for (index, &result) in results.iter().enumerate() {
            let floor = i32::from(result) * ONE;
            bounds.floors[index] = if result == least { -FAR } else { floor };
            bounds.ceilings[index] = if result == greatest {
                FAR
            } else {
                floor + ONE - 1
            };
        }
        bounds
    }

    /// The least and greatest start from which a line of `slope` stays between the bounds.
    #[inline(always)]
    fn starts(&self, slope: i32) -> (i32, i32) {
        let mut earliest = -FAR;
        let mut latest = FAR;
        let mut height = 0;
        for (floor, ceiling) in self.floors.iter().zip(&self.ceilings) {
            earliest = earliest.max(floor - height);
            latest = latest.min(ceiling - height);
            height += slope;
        }
        (earliest, latest)
    }

    /// A slope with enough starts for an offset to be found soon, or else the one with the most, and
    /// those starts. Their count is concave in the slope, so bisection finds it.
    #[inline(always)]
    fn slope_between(&self, mut gentlest: i32, mut steepest: i32) -> Option<(i32, i32, i32)> {
        const ENOUGH: i32 = ONE / 1024;

        loop {
            let slope = gentlest + (steepest - gentlest) / 2;
            let (earliest, latest) = self.starts(slope);
            let room = latest - earliest;
            // If no line comes near the table, the search ends too.
            if gentlest == steepest || !(-4 * ONE..ENOUGH).contains(&room) {
                return (room >= 0).then_some((slope, earliest, latest));
            }
            let (next_earliest, next_latest) = self.starts(slope + 1);
            // Each step of the slope gains at most what this one does, so those that cannot bring
            // the room up to 0 are passed over.
            let gain = next_latest - next_earliest - room;
            let needed = |gain: i32| (-room).max(0) / gain.max(1);
            if gain > 0 {
                gentlest = (slope + needed(gain).max(1)).min(steepest);
            } else {
                steepest = (slope - needed(-gain)).max(gentlest);
            }
        }
    }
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

    /// Without `ADJUSTS`, the codes and results are unsigned, and the results reach 0 and 255.
    #[inline(always)]
    fn rows<S: Simd, const ADJUSTS: bool, const STEEP: bool>(self, simd: S) {
        let line = self.line;
        let Frame {
            columns,
            strips,
            streaming,
            ..
        } = *self.frame;
        let ahead = Some(strips[1].ahead).filter(|&ahead| ahead != 0);
        for_each_row!([input, output] in self.frame, {
            for_each_step!(column in columns, S::BYTES, false, {
                // SAFETY: the row holds a register of codes from this column.
                let mut codes = unsafe { simd.load(input.add(column)) };
                if ADJUSTS {
                    codes = simd.xor(codes, simd.splat_8(line.code_flip));
                }
                let mut bytes = line.unclamped::<S, STEEP>(simd, codes);
                if ADJUSTS {
                    bytes = simd.min_u8(bytes, simd.splat_8(line.greatest));
                    bytes = simd.max_u8(bytes, simd.splat_8(line.least));
                    bytes = simd.xor(bytes, simd.splat_8(line.flip));
                }
                // SAFETY: the row has room for their results.
                unsafe { store_parts(simd, output.add(column), [bytes], streaming, ahead) };
            });
        });
    }
}

impl Line {
    /// The line at unsigned codes, saturated to bytes.
    #[inline(always)]
    fn unclamped<S: Simd, const STEEP: bool>(self, simd: S, codes: S::Reg) -> S::Reg {
        let mut halves = simd.zip_blocks::<1>(codes, simd.splat_8(0));
        for half in &mut halves {
            let moved = simd.add_16(*half, simd.splat_16(self.offset));
            let high = simd.mul_high_u16(moved, simd.splat_16(self.fraction));
            *half = simd.add_16(high, simd.splat_16(self.constant));
            if STEEP {
                *half = simd.add_16(*half, simd.mul_16(moved, simd.splat_16(self.whole)));
            }
        }
        simd.pack_blocks_i16_u8(halves[0], halves[1])
    }
}

impl VectorTask for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let line = self.line;
        let adjusts = line.code_flip | line.flip | line.least | !line.greatest != 0;
        match (adjusts, line.whole != 0) {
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
        let moved = u16::from(code ^ line.code_flip).wrapping_add(line.offset);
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
