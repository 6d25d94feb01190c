//! Shifts. The op layer leaves a count past the lane's width unspecified, so none may reach it.

use super::instruction::Value;
use super::method::{Method, Sign};
use super::selector::{Selector, TooWide};
use crate::ir::{Id, Lane, Range};

impl Selector<'_> {
    pub fn shift_left(&mut self, id: Id, bytes: u32) -> Value {
        let args = &self.graph[id].args;
        let value = self.fetch(args[0], bytes);
        match self.constant_count(args[1]) {
            Some(count) if count >= bytes * 8 => self.code.splat(0, bytes),
            Some(count) => self.code.call(Method::Shl(count), &[value]),
            None => {
                // Counts by lane exist from 32 bits up. The bytes added on top are cut off again.
                let wide = self.extend(value, Sign::Unsigned, 4);
                let shifted = self.shift_by_lane(Method::ShlByLane, wide, args[1]);
                self.truncate(shifted, bytes)
            }
        }
    }

    pub fn shift_right(&mut self, id: Id) -> Result<Value, TooWide> {
        let args = &self.graph[id].args;
        let lane = self.whole_lane(id)?;
        let Some(count) = self.constant_count(args[1]) else {
            let lane = if lane.bytes < 4 { Lane::I32 } else { lane };
            let value = self.fetch(args[0], lane.bytes);
            return Ok(self.shift_by_lane(Method::ShrByLane(Sign::of(lane)), value, args[1]));
        };
        let sign = Sign::new(self.graph.range(args[0]).has_negatives());
        if count >= lane.bits() && sign == Sign::Unsigned {
            return Ok(self.code.splat(0, lane.bytes));
        }
        let value = self.fetch(args[0], lane.bytes);
        let method = Method::Shr(sign, count.min(lane.bits() - 1));
        Ok(self.code.call(method, &[value]))
    }

    fn constant_count(&self, count: Id) -> Option<u32> {
        Some(self.graph.int_constant(count)?.magnitude() as u32)
    }

    /// A count past the lane's width leaves only the sign of a signed shift, and else zero.
    fn shift_by_lane(&mut self, method: Method, value: Value, count: Id) -> Value {
        let bytes = self.code.bytes(value);
        let counts = self.graph.range(count);
        let allowed = Range::new(0, i128::from(bytes * 8 - 1));
        let count = self.fetch(count, bytes);
        let capped = self.min_max(count, counts, counts.clamped(allowed));
        let shifted = self.code.call(method, &[value, capped]);
        if method == Method::ShrByLane(Sign::Signed) || capped == count {
            return shifted;
        }
        let in_range = self.code.call(Method::Eq, &[capped, count]);
        self.code.call(Method::And, &[in_range, shifted])
    }
}
