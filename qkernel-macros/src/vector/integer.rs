//! Integer instructions, each in the narrowest lanes that pay.

use super::resize::packed_lane;
use super::select::{Selector, TooWide};
use super::widths::{is_modular, whole_bytes};
use super::{Kind, Value};
use crate::ir::{Fused, Id, Lane, Level, Op, Range, Type, snake_case};

impl Selector<'_> {
    pub(super) fn integer(&mut self, id: Id) -> Result<Value, TooWide> {
        let node = &self.graph[id];
        if is_modular(self.graph, id) {
            let bytes = self.modular_bytes(id)?;
            return Ok(self.modular(id, bytes));
        }
        Ok(match node.op {
            Op::Bits(_) => self.fetch(node.args[0], 4),
            Op::Encode { .. } => {
                let value = self.fetch(node.args[0], 4);
                self.code.resizing("narrow_f32", &[value], 2)
            }
            Op::Estimate => {
                let args = self.fetch_args(id, 4);
                let fixed = self.code.call("f32_to_fixed", &args[..1]);
                let checked = self.code.push(Kind::Doubt, &[fixed, args[1]], 4);
                self.code.shift("shr_i32".to_owned(), checked, 16)
            }
            Op::Fused(fused, lane) => self.fused(id, fused, lane),
            Op::Clamp(bounds) => self.clamp(id, bounds)?,
            Op::Quotient(_) | Op::Rem => self.divide_per_lane(id)?,
            Op::Shr => self.shift_right(id)?,
            Op::Abs if !self.graph.range(node.args[0]).has_negatives() => {
                let lane = self.whole_lane(id)?;
                self.fetch(node.args[0], lane.bytes)
            }
            _ => {
                let lane = self.whole_lane(id)?;
                let args = self.fetch_args(id, lane.bytes);
                self.code
                    .call(format!("{}_{lane}", snake_case(&node.op)), &args)
            }
        })
    }

    /// Widens `least` where the operands are wide already and the users will be, or a load widens for free.
    fn preferred_bytes(&self, id: Id, least: u32) -> u32 {
        let (node, sink) = (&self.graph[id], self.demands.sink[id]);
        let varying: Vec<Id> = node
            .args
            .iter()
            .copied()
            .filter(|&arg| self.graph.is_varying(arg))
            .collect();
        let is_load = |&arg: &Id| {
            matches!(
                self.graph[arg].op,
                Op::Read {
                    level: Level::Element,
                    ..
                }
            )
        };
        let cheap = node.ty == Type::Bool || (varying.len() == 1 && node.op != Op::Mul);
        let free = if cheap && varying.iter().all(is_load) {
            4
        } else {
            1
        };
        least.max(sink.min(self.varying_widths(id).into_iter().fold(free, u32::max)))
    }

    /// The lane for an operation that sees its operands whole.
    pub(super) fn whole_lane(&self, id: Id) -> Result<Lane, TooWide> {
        let node = &self.graph[id];
        let values = if node.op == Op::Shr {
            &node.args[..1]
        } else {
            &node.args
        };
        let range = values
            .iter()
            .fold(self.graph.range(values[0]), |range, &arg| {
                range.union(self.graph.range(arg))
            });
        let bytes = self.preferred_bytes(id, whole_bytes(self.graph, id));
        range
            .lane_from(bytes)
            .filter(|lane| lane.bytes <= 8)
            .ok_or(TooWide(range))
    }

    fn modular_bytes(&self, id: Id) -> Result<u32, TooWide> {
        let range = self.graph.range(id);
        let bytes = self.preferred_bytes(id, range.bytes().min(self.demands.needed[id]));
        if bytes > 8 {
            return Err(TooWide(range));
        }
        // Narrowing one result is cheaper than narrowing two operands.
        let wider: Vec<u32> = self
            .varying_widths(id)
            .into_iter()
            .filter(|&width| width > bytes)
            .collect();
        let stay = wider.iter().copied().min().filter(|&width| {
            let available = |&arg: &Id| {
                self.native(arg)
                    .is_none_or(|native| native >= width.min(self.graph.range(arg).bytes()))
            };
            wider.len() >= 2 && self.graph[id].args.iter().all(available)
        });
        Ok(stay.unwrap_or(bytes))
    }

    fn modular(&mut self, id: Id, bytes: u32) -> Value {
        let node = &self.graph[id];
        match node.op {
            Op::Select => return self.choose(id, bytes),
            Op::Shl => return self.shift_left(id, bytes),
            _ => {}
        }
        let args = self.fetch_args(id, bytes);
        match node.op {
            Op::Convert => {
                let one = self.code.splat(1, bytes);
                self.code.call("and", &[args[0], one])
            }
            Op::Neg => {
                let zero = self.code.splat(0, bytes);
                self.code.sized("sub", &[zero, args[0]])
            }
            Op::Wrap { bits, signed } => {
                let spare = (bytes * 8).saturating_sub(bits);
                let top = self
                    .code
                    .shift(format!("shl_{}", bytes * 8), args[0], spare);
                self.code
                    .shift(format!("shr_{}", Lane { bytes, signed }), top, spare)
            }
            Op::Mul => self.multiply(id, [args[0], args[1]], bytes),
            Op::Add | Op::Sub => self.code.sized(&snake_case(&node.op), &args),
            _ => self.code.call(snake_case(&node.op), &args),
        }
    }

    fn multiply(&mut self, id: Id, [a, b]: [Value; 2], bytes: u32) -> Value {
        let [left, right] = [0, 1].map(|index| self.graph.range(self.graph[id].args[index]));
        let both_fit = |lane| left.fits(lane) && right.fits(lane);
        match bytes {
            4 if both_fit(Lane::I16) && !right.has_negatives() => {
                self.code.call("mul_short_32", &[a, b])
            }
            4 if both_fit(Lane::I16) && !left.has_negatives() => {
                self.code.call("mul_short_32", &[b, a])
            }
            8 if both_fit(Lane::I32) => self.code.call("mul_wide_i32", &[a, b]),
            8 if both_fit(Lane::U32) => self.code.call("mul_wide_u32", &[a, b]),
            _ => self.code.sized("mul", &[a, b]),
        }
    }

    fn shift_left(&mut self, id: Id, bytes: u32) -> Value {
        let (value, count) = (self.graph[id].args[0], self.graph[id].args[1]);
        let value = self.fetch(value, bytes);
        match self
            .graph
            .int_constant(count)
            .map(|count| count.magnitude() as u32)
        {
            Some(count) if count >= bytes * 8 => self.code.splat(0, bytes),
            Some(count) => self.code.shift(format!("shl_{}", bytes * 8), value, count),
            None => {
                // Per-lane counts exist from 32 bits up. The bytes added on top are cut off again.
                let wide = self.extend(value, false, 4);
                let shifted =
                    self.shift_by_lane(format!("shlv_{}", bytes.max(4) * 8), wide, count, false);
                self.truncate(shifted, bytes)
            }
        }
    }

    fn shift_right(&mut self, id: Id) -> Result<Value, TooWide> {
        let (value, count) = (self.graph[id].args[0], self.graph[id].args[1]);
        let lane = self.whole_lane(id)?;
        let Some(count) = self
            .graph
            .int_constant(count)
            .map(|count| count.magnitude() as u32)
        else {
            let lane = if lane.bytes < 4 { Lane::I32 } else { lane };
            let value = self.fetch(value, lane.bytes);
            return Ok(self.shift_by_lane(format!("shrv_{lane}"), value, count, lane.signed));
        };
        let lane = Lane {
            signed: self.graph.range(value).has_negatives(),
            ..lane
        };
        if count >= lane.bits() && !lane.signed {
            return Ok(self.code.splat(0, lane.bytes));
        }
        let value = self.fetch(value, lane.bytes);
        Ok(self
            .code
            .shift(format!("shr_{lane}"), value, count.min(lane.bits() - 1)))
    }

    /// A count past the lane's width leaves only the sign if `keeps_sign`, else zero.
    fn shift_by_lane(
        &mut self,
        method: String,
        value: Value,
        count: Id,
        keeps_sign: bool,
    ) -> Value {
        let (bytes, range) = (self.code.bytes(value), self.graph.range(count));
        let (count, allowed) = (
            self.fetch(count, bytes),
            Range::new(0, i128::from(bytes * 8 - 1)),
        );
        let capped = self.min_max(count, range, range.clamped(allowed));
        let shifted = self.code.call(method, &[value, capped]);
        if keeps_sign || capped == count {
            return shifted;
        }
        let in_range = self.code.sized("eq", &[capped, count]);
        self.code.call("and", &[in_range, shifted])
    }

    fn fused(&mut self, id: Id, fused: Fused, lane: Lane) -> Value {
        let args = self.fetch_args(id, lane.bytes);
        let method = match fused {
            Fused::AddSaturating => "add_sat",
            Fused::SubSaturating => "sub_sat",
            Fused::MulHigh | Fused::MulSaturating => "mul_high",
            Fused::MulRound => "mul_round",
            Fused::Average => "avg",
        };
        let result = self.code.call(format!("{method}_{lane}"), &args);
        if fused != Fused::MulSaturating {
            return result;
        }
        let (low, zero) = (
            self.code.sized("mul", &args),
            self.code.splat(0, lane.bytes),
        );
        let fits = self.code.sized("eq", &[result, zero]);
        let overflow = self.not(fits);
        self.code.call("or", &[low, overflow])
    }

    /// The width to narrow a saturated result to, from lanes of `from` bytes.
    pub(super) fn saturated_bytes(&self, id: Id, from: u32) -> u32 {
        self.graph
            .range(id)
            .bytes()
            .max(self.demands.sink[id])
            .min(from)
    }

    fn clamp(&mut self, id: Id, bounds: Range) -> Result<Value, TooWide> {
        let arg = self.graph[id].args[0];
        let range = self.graph.range(arg);
        let from = self
            .whole_lane(id)?
            .bytes
            .max(self.native(arg).unwrap_or(1));
        let bytes = self.saturated_bytes(id, from);
        if let Some(quantized) = self.quantize_to_bytes(arg, bounds).filter(|_| bytes == 1) {
            return Ok(quantized);
        }
        let value = self.fetch(arg, from);
        Ok(self.saturate(value, range, bounds, bytes))
    }

    /// Round, add a zero point, saturate: the zero point goes in between the two packs, and order is restored once.
    fn quantize_to_bytes(&mut self, sum: Id, bounds: Range) -> Option<Value> {
        let [rounded, zero] = self
            .graph
            .args_of(sum, &Op::Fused(Fused::AddSaturating, Lane::I16))?;
        let Op::ToInt(round, reach) = self.graph[rounded].op else {
            return None;
        };
        let (source, result) = (
            self.graph[rounded].args[0],
            self.graph.range(sum).clamped(bounds),
        );
        if reach != Lane::I16.range() || self.graph[source].ty != Type::F32 || result.bytes() != 1 {
            return None;
        }
        let wide = [self.round_to_i32(source, round).0, self.fetch(zero, 4)];
        let halves = wide.map(|value| self.pack_loose(value));
        let sums = self.code.call("add_sat_i16", &halves);
        let lane = packed_lane(result, 1);
        let packed = self.finish_loose(sums, lane);
        Some(self.min_max(packed, self.graph.range(sum).clamped(lane.range()), result))
    }

    fn divide_per_lane(&mut self, id: Id) -> Result<Value, TooWide> {
        let node = &self.graph[id];
        let lane_of = |id: Id| {
            let range = self.graph.range(id);
            range
                .lane_from(8)
                .filter(|lane| lane.bytes == 8)
                .ok_or(TooWide(range))
        };
        lane_of(id)?;
        let operands = format!(
            "(__a as {}).into(), (__b as {}).into()",
            lane_of(node.args[0])?,
            lane_of(node.args[1])?
        );
        let call = match node.op {
            Op::Quotient(round) => format!("quotient({operands}, __qk::Round::{round:?})"),
            _ => format!("remainder({operands})"),
        };
        let closure = format!("|__a, __b| __qk::scalar::{call} as u64");
        let reason = "no vector divides integers of over 52 bits".to_owned();
        let args = self.fetch_args(id, 8);
        Ok(self.code.push(Kind::PerLane { closure, reason }, &args, 8))
    }
}
