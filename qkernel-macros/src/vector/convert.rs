//! Conversions between integers and floats. Hardware differs on NaN and overflow, so neither may reach it.

use super::Value;
use super::select::{Selector, TooWide};
use crate::dtype::power_of_two;
use crate::ir::{Id, Lane, Range, Round, Type};

/// `f32_to_i32_bounded` is exact up to this magnitude.
const BOUNDED: u128 = 1 << 30;

impl Selector<'_> {
    pub(super) fn convert_to_float(&mut self, source: Id, bytes: u32) -> Result<Value, TooWide> {
        let range = self.graph.range(source);
        let (from, method) = match (self.graph[source].ty, bytes) {
            (Type::Bool, _) => {
                let operands = [self.fetch(source, bytes), self.code.splat_float(1.0, bytes)];
                return Ok(self.code.call("and", &operands));
            }
            (Type::F32, _) => (4, "widen_f32"),
            (Type::F64, _) => (8, "narrow_f64"),
            _ if range.bytes() > 8 => return Err(TooWide(range)),
            (_, 4) if range.fits(Lane::I32) => (4, "i32_to_f32"),
            (_, 4) if range.fits(Lane::U32) => (4, "u32_to_f32"),
            (_, 4) if range.fits(Lane::I64) => (8, "narrow_i64_f32"),
            (_, 4) => (8, "narrow_u64_f32"),
            _ if range.fits(Lane::I32) => (4, "widen_i32_f64"),
            _ if range.fits(Lane::I64) => (8, "i64_to_f64"),
            _ => (8, "u64_to_f64"),
        };
        let value = self.fetch(source, from);
        Ok(self.code.resizing(method, &[value], bytes))
    }

    pub(super) fn convert_to_integer(
        &mut self,
        id: Id,
        round: Round,
        bounds: Range,
    ) -> Result<Value, TooWide> {
        let (source, result) = (self.graph[id].args[0], self.graph.range(id));
        let lane = result
            .lane_from(4)
            .filter(|lane| lane.bytes <= 8)
            .ok_or(TooWide(result))?;
        let single = self.graph[source].ty == Type::F32;
        let (value, range) = if single && result.magnitude() < BOUNDED {
            self.round_to_i32(source, round)
        } else if single && lane.bytes == 4 {
            (self.saturating_cast(source, round, lane), lane.range())
        } else if lane == Lane::I32 {
            (self.clamp_to_i32(source, round, result), result)
        } else {
            let lane = if lane.bytes == 4 { Lane::I64 } else { lane };
            (self.saturating_cast(source, round, lane), lane.range())
        };
        let bytes = self.saturated_bytes(id, self.code.bytes(value));
        // The value is known to end in `result`, so a bound that it cannot pass costs nothing.
        let lo = if result.lo == bounds.lo {
            range.lo
        } else {
            range.lo.max(result.lo)
        };
        let hi = if result.hi == bounds.hi {
            range.hi
        } else {
            range.hi.min(result.hi)
        };
        Ok(self.saturate(
            value,
            Range {
                lo: lo.min(result.lo),
                hi: hi.max(result.hi),
            },
            result,
            bytes,
        ))
    }

    /// Rounds an `f32`, exactly up to [`BOUNDED`], and returns the range of the lanes.
    pub(super) fn round_to_i32(&mut self, source: Id, round: Round) -> (Value, Range) {
        let (value, known) = (self.fetch(source, 4), self.graph.interval(source));
        if known.nan || known.magnitude() >= BOUNDED as f64 {
            let whole = if round == Round::NearestEven {
                value
            } else {
                self.round(value, round)
            };
            return (
                self.code.call("f32_to_i32_bounded", &[whole]),
                Lane::I32.range(),
            );
        }
        let integer = match round {
            Round::NearestEven => self.code.call("f32_to_i32_nearest", &[value]),
            Round::TowardZero => self.code.call("f32_to_i32_trunc", &[value]),
            _ => {
                let whole = self.round(value, round);
                self.code.call("f32_to_i32_trunc", &[whole])
            }
        };
        (
            integer,
            Range::new(round.apply(known.lo) as i128, round.apply(known.hi) as i128),
        )
    }

    /// `source` in floats of `bytes`, with NaN as 0, rounded unless the conversion's own truncation will do.
    fn whole_number(&mut self, source: Id, round: Round, bytes: u32) -> Value {
        let from = self.graph[source].ty.bytes();
        let mut value = self.fetch(source, from);
        if self.graph.interval(source).nan {
            let ordered = self.code.float("eq", &[value, value]);
            value = self.code.call("and", &[ordered, value]);
        }
        if round != Round::TowardZero {
            value = self.round(value, round);
        }
        if from < bytes {
            self.code.resizing("widen_f32", &[value], 8)
        } else {
            value
        }
    }

    /// An `f64` holds every `i32`, so the bounds can be applied before converting.
    fn clamp_to_i32(&mut self, source: Id, round: Round, result: Range) -> Value {
        let mut value = self.whole_number(source, round, 8);
        for (method, bound) in [("greater", result.lo), ("lesser", result.hi)] {
            let bound = self.code.splat_float(bound.to_float(false), 8);
            value = self.code.float(method, &[value, bound]);
        }
        self.code.resizing("narrow_f64_i32", &[value], 4)
    }

    /// Saturates to the whole of a 32- or 64-bit `lane`, whose maximum no float of that width holds.
    fn saturating_cast(&mut self, source: Id, round: Round, lane: Lane) -> Value {
        let (bytes, range) = (lane.bytes, lane.range());
        let value = self.whole_number(source, round, bytes);
        let least = self.code.splat_float(range.lo.to_float(false), bytes);
        let value = self.code.float("greater", &[value, least]);
        let converted = match lane {
            Lane::I32 => self.code.call("f32_to_i32_trunc", &[value]),
            Lane::U32 => self.truncate_to_u32(value),
            _ => self.code.call(format!("f64_to_{lane}"), &[value]),
        };
        let limit = self
            .code
            .splat_float(power_of_two(range.hi.significant_bits() as i32), bytes);
        let (overflows, most) = (
            self.code.float("le", &[limit, value]),
            self.code.splat(range.hi.low_bits() as u64, bytes),
        );
        self.code.sized("select", &[overflows, most, converted])
    }

    /// The upper half of the range is converted as its negative twin, `value - 2^32`.
    fn truncate_to_u32(&mut self, value: Value) -> Value {
        let (half, whole) = (
            self.code.splat_float(power_of_two(31), 4),
            self.code.splat_float(power_of_two(32), 4),
        );
        let is_upper = self.code.float("le", &[half, value]);
        let offset = self.code.call("and", &[is_upper, whole]);
        let signed = self.code.float("sub", &[value, offset]);
        self.code.call("f32_to_i32_trunc", &[signed])
    }
}
