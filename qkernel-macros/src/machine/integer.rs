//! Integer instructions, each in the narrowest lanes that pay.

use super::instruction::{Kind, PerLane, Value};
use super::method::{Method, Sign};
use super::resize::packed_lane;
use super::selector::{Selector, TooWide};
use super::widths::{is_modular, whole_bytes};
use crate::ir::{Fused, Id, Lane, Op, Range, Type};

/// The fraction bits of an estimate's fixed point.
const FRACTION_BITS: u32 = 16;

impl Selector<'_> {
    pub fn integer(&mut self, id: Id) -> Result<Value, TooWide> {
        let node = &self.graph[id];
        if is_modular(self.graph, id) {
            let bytes = self.modular_bytes(id)?;
            if bytes == 4
                && self.demands.is_whole_32_bit_sum(self.graph, id)
                && let Some(dot) = self.dot_product(id)
            {
                return Ok(dot);
            }
            return Ok(self.modular(id, bytes));
        }
        match node.op {
            Op::Bits(ty) => Ok(self.fetch(node.args[0], ty.bytes())),
            Op::Encode { .. } => Ok(self.encode_f16(node.args[0])),
            Op::Estimate => Ok(self.estimate(id)),
            Op::Fused(fused, lane) => Ok(self.fused(id, fused, lane)),
            Op::Clamp(bounds) => self.clamp(id, bounds),
            Op::Quotient(_) | Op::Rem => self.divide_per_lane(id),
            Op::Shr => self.shift_right(id),
            _ => self.on_whole_values(id),
        }
    }

    fn on_whole_values(&mut self, id: Id) -> Result<Value, TooWide> {
        let node = &self.graph[id];
        let lane = self.whole_lane(id)?;
        let args = self.fetch_args(id, lane.bytes);
        let method = match &node.op {
            Op::Abs if !self.graph.range(node.args[0]).has_negatives() => return Ok(args[0]),
            Op::Abs => Method::Abs,
            Op::Min => Method::Min(Sign::of(lane)),
            Op::Max => Method::Max(Sign::of(lane)),
            op => unreachable!("no integer comes from {op:?}"),
        };
        Ok(self.code.call(method, &args))
    }

    /// Widens `least` where the operands are wide already and the users will be, or a load widens
    /// for free.
    fn preferred_bytes(&self, id: Id, least: u32) -> u32 {
        let node = &self.graph[id];
        let args = node.args.iter().copied();
        let varying: Vec<Id> = args.filter(|&arg| self.graph.is_varying(arg)).collect();
        let is_cheap = node.ty == Type::Bool || (varying.len() == 1 && node.op != Op::Mul);
        let is_load = |&arg: &Id| self.convertible_load(arg).is_some();
        let free = if is_cheap && varying.iter().all(is_load) {
            4
        } else {
            self.least_bytes
        };
        let available = self.varying_widths(id).into_iter().fold(free, u32::max);
        least.max(available.min(self.demands.sink[id]))
    }

    /// The lane for an operation that sees its operands whole.
    pub fn whole_lane(&self, id: Id) -> Result<Lane, TooWide> {
        let node = &self.graph[id];
        let mut range = self.graph.range(node.args[0]);
        if node.op != Op::Shr {
            for &arg in &node.args[1..] {
                range = range.union(self.graph.range(arg));
            }
        }
        let bytes = self.preferred_bytes(id, whole_bytes(self.graph, id));
        let lane = range.lane_from(bytes).filter(|lane| lane.bytes <= 8);
        lane.ok_or(TooWide(range))
    }

    fn modular_bytes(&self, id: Id) -> Result<u32, TooWide> {
        let range = self.graph.range(id);
        let bytes = self.preferred_bytes(id, range.bytes().min(self.demands.needed[id]));
        if bytes > 8 {
            return Err(TooWide(range));
        }
        // Narrowing one result is cheaper than narrowing two operands.
        let mut wider = self.varying_widths(id);
        wider.retain(|&width| width > bytes);
        let Some(&width) = wider.iter().min().filter(|_| wider.len() >= 2) else {
            return Ok(bytes);
        };
        let is_available = |&arg: &Id| {
            let wanted = width.min(self.graph.range(arg).bytes());
            self.native(arg).is_none_or(|native| native >= wanted)
        };
        let stays_wide = self.graph[id].args.iter().all(is_available);
        Ok(if stays_wide { width } else { bytes })
    }

    fn modular(&mut self, id: Id, bytes: u32) -> Value {
        let op = &self.graph[id].op;
        match op {
            Op::Select => return self.choose(id, bytes),
            Op::Shl => return self.shift_left(id, bytes),
            _ => {}
        }
        let args = self.fetch_args(id, bytes);
        match *op {
            Op::Convert => self.code.with(Method::And, args[0], 1),
            Op::Neg => {
                let zero = self.code.splat(0, bytes);
                self.code.call(Method::Sub, &[zero, args[0]])
            }
            Op::Wrap { bits, signed } => {
                let spare = (bytes * 8).saturating_sub(bits);
                let top = self.code.call(Method::Shl(spare), &args);
                self.code
                    .call(Method::Shr(Sign::new(signed), spare), &[top])
            }
            Op::Mul => self.multiply(id, [args[0], args[1]]),
            Op::Add => self.code.call(Method::Add, &args),
            Op::Sub => self.code.call(Method::Sub, &args),
            Op::And => self.code.call(Method::And, &args),
            Op::Or => self.code.call(Method::Or, &args),
            Op::Xor => self.code.call(Method::Xor, &args),
            _ => unreachable!("{op:?} is not modular"),
        }
    }

    /// Factors that fit half their lanes have a cheaper multiplication.
    fn multiply(&mut self, id: Id, [a, b]: [Value; 2]) -> Value {
        let left = self.graph.range(self.graph[id].args[0]);
        let right = self.graph.range(self.graph[id].args[1]);
        let both = left.union(right);
        let (method, args) = match self.code.bytes(a) {
            4 if both.fits(Lane::I16) && !right.has_negatives() => (Method::MulShort, [a, b]),
            4 if both.fits(Lane::I16) && !left.has_negatives() => (Method::MulShort, [b, a]),
            8 if both.fits(Lane::I32) => (Method::MulWide(Sign::Signed), [a, b]),
            8 if both.fits(Lane::U32) => (Method::MulWide(Sign::Unsigned), [a, b]),
            _ => (Method::Mul, [a, b]),
        };
        self.code.call(method, &args)
    }

    fn estimate(&mut self, id: Id) -> Value {
        let args = self.fetch_args(id, 4);
        let fixed = self.code.call(Method::F32ToFixed, &args[..1]);
        let checked = self.code.push(Kind::Doubt, &[fixed, args[1]], 4);
        let whole_part = Method::Shr(Sign::Signed, FRACTION_BITS);
        self.code.call(whole_part, &[checked])
    }

    fn fused(&mut self, id: Id, fused: Fused, lane: Lane) -> Value {
        let args = self.fetch_args(id, lane.bytes);
        let sign = Sign::of(lane);
        let method = match fused {
            Fused::AddSaturating => Method::AddSaturating(sign),
            Fused::SubSaturating => Method::SubSaturating(sign),
            Fused::MulHigh => Method::MulHigh(sign),
            Fused::MulRound => Method::MulRound,
            Fused::Average => Method::Average,
            Fused::MulSaturating => {
                let high = self.code.call(Method::MulHigh(sign), &args);
                let low = self.code.call(Method::Mul, &args);
                let fits = self.code.with(Method::Eq, high, 0);
                let overflows = self.code.not(fits);
                return self.code.call(Method::Or, &[low, overflows]);
            }
        };
        self.code.call(method, &args)
    }

    /// The width to narrow a saturated result to, from lanes of `from` bytes.
    pub fn saturated_bytes(&self, id: Id, from: u32) -> u32 {
        let least = self.graph.range(id).bytes();
        least.max(self.demands.sink[id]).min(from)
    }

    fn clamp(&mut self, id: Id, bounds: Range) -> Result<Value, TooWide> {
        let arg = self.graph[id].args[0];
        let whole = self.whole_lane(id)?;
        let from = whole.bytes.max(self.native(arg).unwrap_or(1));
        let bytes = self.saturated_bytes(id, from);
        if bytes == 1
            && let Some(quantized) = self.quantize_to_bytes(arg, bounds)
        {
            return Ok(quantized);
        }
        let value = self.fetch(arg, from);
        Ok(self.saturate(value, self.graph.range(arg), bounds, bytes))
    }

    /// Round, add a zero point, saturate: the zero point goes in between the two packs, and order
    /// is restored once.
    fn quantize_to_bytes(&mut self, sum: Id, bounds: Range) -> Option<Value> {
        let graph = self.graph;
        let [rounded, zero] = graph.args_of(sum, &Op::Fused(Fused::AddSaturating, Lane::I16))?;
        let Op::ToInt(round, reach) = graph[rounded].op else {
            return None;
        };
        let source = graph[rounded].args[0];
        let result = graph.range(sum).clamped(bounds);
        if reach != Lane::I16.range() || graph[source].ty != Type::F32 || result.bytes() != 1 {
            return None;
        }
        let (rounded, _) = self.round_to_i32(source, round, false);
        let zero = self.fetch(zero, 4);
        let halves = [self.pack_loose(rounded), self.pack_loose(zero)];
        let sums = self.code.call(Method::AddSaturating(Sign::Signed), &halves);
        let lane = packed_lane(result, 1);
        let packed = self.code.call(Method::FinishLoose(Sign::of(lane)), &[sums]);
        Some(self.min_max(packed, graph.range(sum).clamped(lane.range()), result))
    }

    fn divide_per_lane(&mut self, id: Id) -> Result<Value, TooWide> {
        let node = &self.graph[id];
        let lane_of = |id: Id| {
            let range = self.graph.range(id);
            let lane = range.lane_from(8).filter(|lane| lane.bytes == 8);
            lane.ok_or(TooWide(range))
        };
        lane_of(id)?;
        let lanes = [lane_of(node.args[0])?, lane_of(node.args[1])?];
        let operation = match node.op {
            Op::Quotient(round) => PerLane::Quotient(round, lanes),
            _ => PerLane::Remainder(lanes),
        };
        let args = self.fetch_args(id, 8);
        Ok(self.code.push(Kind::PerLane(operation), &args, 8))
    }
}
