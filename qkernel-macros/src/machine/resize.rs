//! Moves values between lane widths.

use super::instruction::{Kind, Load, Value};
use super::method::{Method, Sign};
use super::selector::Selector;
use crate::ir::{Id, Int, Lane, Op, Origin, Range, Type};

impl Selector<'_> {
    /// The low `bytes` of a node's value.
    pub fn fetch(&mut self, id: Id, bytes: u32) -> Value {
        let node = &self.graph[id];
        let range = match node.ty {
            Type::Bool => Range::new(-1, 0),
            _ => self.graph.range(id),
        };
        // A load widens to 32 bits at most.
        let loaded_bytes = bytes.min(4);
        let value = match (&node.op, self.convertible_load(id)) {
            (Op::Constant(constant), _) => return self.code.splat(constant.bits(node.ty), bytes),
            (
                &Op::Read {
                    origin: Origin::Outer(index),
                    ..
                },
                _,
            ) => {
                let is_float = node.ty.is_float();
                return self.code.push(Kind::Outer { index, is_float }, &[], bytes);
            }
            (_, Some((place, lane))) if lane.bytes < loaded_bytes => {
                let load = Kind::Load(place, Load::Widening(lane));
                self.code.push(load, &[], loaded_bytes)
            }
            _ => self.values[id].expect("only constants have no value"),
        };
        if range.bytes() <= bytes && bytes < self.code.bytes(value) {
            return self.saturate(value, range, range, bytes);
        }
        let value = self.truncate(value, bytes);
        self.extend(value, Sign::new(range.has_negatives()), bytes)
    }

    /// Keeps at most `bytes` of each lane.
    pub fn truncate(&mut self, mut value: Value, bytes: u32) -> Value {
        while self.code.bytes(value) > bytes {
            value = self.code.call(Method::Narrow, &[value]);
        }
        value
    }

    /// Widens each lane to at least `bytes`.
    pub fn extend(&mut self, mut value: Value, sign: Sign, bytes: u32) -> Value {
        // Where only the first register of results is used, two widenings become one instruction.
        let fills_four = bytes >= 4 && self.least_bytes == 1;
        if self.code.bytes(value) == 1 && fills_four && sign == Sign::Unsigned {
            value = self.code.call(Method::SpreadBytes, &[value]);
        }
        while self.code.bytes(value) < bytes {
            value = self.code.call(Method::Widen(sign), &[value]);
        }
        value
    }

    /// Clamps `value`, which lies in `range`, to `bounds`, and narrows it to `bytes`. Packs do what
    /// they can of it.
    pub fn saturate(
        &mut self,
        mut value: Value,
        mut range: Range,
        bounds: Range,
        bytes: u32,
    ) -> Value {
        let result = range.clamped(bounds);
        while self.code.bytes(value) > bytes {
            let from = self.code.bytes(value);
            // Packs read signed lanes, of 32 bits at most.
            if from == 8 || !range.fits(Sign::Signed.lane(from)) {
                value = self.min_max(value, range, result);
                range = result;
            }
            if from == 8 {
                value = self.code.call(Method::Narrow, &[value]);
                continue;
            }
            let lane = packed_lane(result, bytes);
            value = if from == 2 * bytes {
                self.code.call(Method::Pack(Sign::of(lane)), &[value])
            } else {
                let halves = self.pack_loose(value);
                self.code
                    .call(Method::FinishLoose(Sign::of(lane)), &[halves])
            };
            range = range.clamped(lane.range());
        }
        self.min_max(value, range, result)
    }

    /// The first of two packs from 32 to 8 bits. It may leave lanes out of order.
    pub fn pack_loose(&mut self, value: Value) -> Value {
        let instruction = &self.code[value];
        if instruction.kind == Kind::Call(Method::Shr(Sign::Signed, 16)) {
            let unshifted = instruction.args[0];
            return self.code.call(Method::HighLoose, &[unshifted]);
        }
        self.code.call(Method::PackLoose, &[value])
    }

    /// Clamps `value` from `range` to the `result` within it.
    pub fn min_max(&mut self, mut value: Value, range: Range, result: Range) -> Value {
        let signed_lane = Sign::Signed.lane(self.code.bytes(value));
        let sign = Sign::new(range.fits(signed_lane));
        if range.hi > result.hi {
            let bound = result.hi.low_bits() as u64;
            value = self.code.with(Method::Min(sign), value, bound);
        }
        if range.lo < result.lo {
            let bound = result.lo.low_bits() as u64;
            value = self.code.with(Method::Max(sign), value, bound);
        }
        value
    }
}

/// The lane to pack into so that the pack's own saturation does most of the work.
pub fn packed_lane(result: Range, bytes: u32) -> Lane {
    let signed = result.lo != Int::ZERO && result.fits(Sign::Signed.lane(bytes));
    Lane { bytes, signed }
}
