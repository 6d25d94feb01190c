//! Conversions between integers and floats. Hardware differs on NaN and overflow, so neither may
//! reach it.

use super::instruction::{Kind, Rounded, Value};
use super::method::{FloatMethod, Method, Sign};
use super::selector::{Selector, TooWide};
use crate::dtype::power_of_two;
use crate::ir::{Id, Lane, Op, Range, Round, Type};

/// [`Method::F32ToI32Bounded`] is exact up to this magnitude.
const BOUNDED: u128 = 1 << 30;
/// The greatest magnitude that [`Method::DivWhole`] takes.
const WHOLE_OPERANDS: u128 = 1 << 22;
const TRUNCATE: Method = Method::F32ToI32(Round::TowardZero);

impl Selector<'_> {
    pub fn convert_to_float(&mut self, source: Id, bytes: u32) -> Result<Value, TooWide> {
        let range = self.graph.range(source);
        let wide_sign = Sign::new(range.fits(Lane::I64));
        let (source_bytes, method) = match (self.graph[source].ty, bytes) {
            (Type::Bool, _) => {
                let mask = self.fetch(source, bytes);
                let one = self.code.splat_float(1.0, bytes);
                return Ok(self.code.call(Method::And, &[mask, one]));
            }
            (Type::F32, _) => (4, Method::F32ToF64),
            (Type::F64, _) => (8, Method::F64ToF32),
            _ if range.bytes() > 8 => return Err(TooWide(range)),
            (_, 4) if range.fits(Lane::I32) => (4, Method::ToFloat(Sign::Signed)),
            (_, 4) if range.fits(Lane::U32) => (4, Method::ToFloat(Sign::Unsigned)),
            (_, 4) => (8, Method::Int64ToF32(wide_sign)),
            _ if range.fits(Lane::I32) => (4, Method::I32ToF64),
            _ => (8, Method::ToFloat(wide_sign)),
        };
        let value = self.fetch(source, source_bytes);
        Ok(self.code.call(method, &[value]))
    }

    pub fn convert_to_integer(
        &mut self,
        id: Id,
        round: Round,
        bounds: Range,
    ) -> Result<Value, TooWide> {
        let source = self.graph[id].args[0];
        let result = self.graph.range(id);
        let lane = result.lane_from(4).filter(|lane| lane.bytes <= 8);
        let lane = lane.ok_or(TooWide(result))?;

        let is_single = self.graph[source].ty == Type::F32;
        let (value, converted) = if is_single && result.magnitude() < BOUNDED {
            let raises_negatives = result.lo == bounds.lo && !result.has_negatives();
            self.round_to_i32(source, round, raises_negatives)
        } else if is_single && lane.bytes == 4 {
            (self.saturating_cast(source, round, lane), lane.range())
        } else if lane == Lane::I32 {
            (self.clamp_to_i32(source, round, result), result)
        } else {
            let lane = if lane.bytes == 4 { Lane::I64 } else { lane };
            (self.saturating_cast(source, round, lane), lane.range())
        };

        // The value is known to end in `result`, so it cannot pass an end that is not a bound.
        let mut reach = result;
        if result.lo == bounds.lo {
            reach.lo = converted.lo.min(result.lo);
        }
        if result.hi == bounds.hi {
            reach.hi = converted.hi.max(result.hi);
        }
        let bytes = self.saturated_bytes(id, self.code.bytes(value));
        Ok(self.saturate(value, reach, result, bytes))
    }

    /// Rounds an `f32`, exactly up to [`BOUNDED`], and returns the range of the lanes too. If the
    /// caller `raises_negatives` to 0 or more, a NaN may be one of those.
    pub fn round_to_i32(
        &mut self,
        source: Id,
        round: Round,
        raises_negatives: bool,
    ) -> (Value, Range) {
        if self.graph[source].op == Op::RoundBy {
            let args = &self.graph[source].args;
            let args = [self.fetch_for_rounding(args[1]), self.fetch(args[0], 4)];
            let kind = Kind::ByRounding(if raises_negatives {
                Rounded::Capped
            } else {
                Rounded::Bounded
            });
            return (self.code.push(kind, &args, 4), Lane::I32.range());
        }
        let known = self.graph.interval(source);
        let value = self.fetch_for_rounding(source);
        if !known.nan && known.magnitude() < BOUNDED as f64 {
            let range = Range::new(round.apply(known.lo) as i128, round.apply(known.hi) as i128);
            return (self.code.call(Method::F32ToI32(round), &[value]), range);
        }
        let method = if raises_negatives {
            Method::F32ToI32Capped(round)
        } else {
            Method::F32ToI32Bounded(round)
        };
        (self.code.call(method, &[value]), Lane::I32.range())
    }

    /// An `f32` that rounds to the same whole number as `source`, by every rule.
    fn fetch_for_rounding(&mut self, source: Id) -> Value {
        let graph = self.graph;
        let is_small_and_whole = |&operand: &Id| {
            let is_small = |[from]: [Id; 1]| {
                graph[from].ty == Type::Int && graph.range(from).magnitude() <= WHOLE_OPERANDS
            };
            graph.args_of(operand, &Op::Convert).is_some_and(is_small)
        };
        match graph.args_of::<2>(source, &Op::Div) {
            Some(operands) if operands.iter().all(is_small_and_whole) => {
                let args = self.fetch_args(source, 4);
                self.code.call(Method::DivWhole, &args)
            }
            _ => self.fetch(source, 4),
        }
    }

    /// `source` in floats of `bytes`, with NaN as 0, rounded unless the conversion's own truncation
    /// will do.
    fn whole_number(&mut self, source: Id, round: Round, bytes: u32) -> Value {
        let source_bytes = self.graph[source].ty.bytes();
        let mut value = self.fetch(source, source_bytes);
        if self.graph.interval(source).nan {
            let ordered = self.code.float(FloatMethod::Eq, &[value, value]);
            value = self.code.call(Method::And, &[ordered, value]);
        }
        if round != Round::TowardZero && self.graph[source].op != Op::RoundBy {
            value = self.code.float(FloatMethod::Round(round), &[value]);
        }
        if source_bytes < bytes {
            value = self.code.call(Method::F32ToF64, &[value]);
        }
        value
    }

    /// An `f64` holds every `i32`, so the bounds can be applied before converting.
    fn clamp_to_i32(&mut self, source: Id, round: Round, result: Range) -> Value {
        let whole = self.whole_number(source, round, 8);
        let lo = self.code.splat_float(result.lo.to_float(false), 8);
        let raised = self.code.float(FloatMethod::Greater, &[whole, lo]);
        let hi = self.code.splat_float(result.hi.to_float(false), 8);
        let capped = self.code.float(FloatMethod::Lesser, &[raised, hi]);
        self.code.call(Method::F64ToI32, &[capped])
    }

    /// Saturates to the whole of a 32- or 64-bit `lane`, whose maximum no float of that width
    /// holds.
    fn saturating_cast(&mut self, source: Id, round: Round, lane: Lane) -> Value {
        let bytes = lane.bytes;
        let Range { lo, hi } = lane.range();
        let whole = self.whole_number(source, round, bytes);
        let least = self.code.splat_float(lo.to_float(false), bytes);
        let value = self.code.float(FloatMethod::Greater, &[whole, least]);
        let converted = match lane {
            Lane::I32 => self.code.call(TRUNCATE, &[value]),
            Lane::U32 => self.truncate_to_u32(value),
            _ => self.code.call(Method::F64ToInt64(Sign::of(lane)), &[value]),
        };
        let past_the_end = power_of_two(hi.significant_bits() as i32);
        let limit = self.code.splat_float(past_the_end, bytes);
        let overflows = self.code.float(FloatMethod::Le, &[limit, value]);
        let most = self.code.splat(hi.low_bits() as u64, bytes);
        self.code
            .call(Method::Select, &[overflows, most, converted])
    }

    /// The upper half of the range is converted as its negative twin, `value - 2^32`.
    fn truncate_to_u32(&mut self, value: Value) -> Value {
        let half = self.code.splat_float(power_of_two(31), 4);
        let whole = self.code.splat_float(power_of_two(32), 4);
        let is_upper = self.code.float(FloatMethod::Le, &[half, value]);
        let offset = self.code.call(Method::And, &[is_upper, whole]);
        let signed = self.code.float(FloatMethod::Sub, &[value, offset]);
        self.code.call(TRUNCATE, &[signed])
    }
}
