//! Moves values between lane widths.

use super::select::Selector;
use super::{Instruction, Kind, Value};
use crate::ir::{Id, Int, Lane, Level, Op, Origin, Range, Type};

impl Selector<'_> {
    /// The low `bytes` of a node's value.
    pub(super) fn fetch(&mut self, id: Id, bytes: u32) -> Value {
        let node = &self.graph[id];
        let range = if node.ty == Type::Bool {
            Range::new(-1, 0)
        } else {
            self.graph.range(id)
        };
        let value = match node.op {
            Op::Constant(constant) => return self.code.splat(constant.bits(node.ty), bytes),
            Op::Read {
                origin: origin @ Origin::Outer(_),
                ..
            } => {
                return self.code.push(
                    Kind::read(origin, Level::Constant, node.ty.is_float()),
                    &[],
                    bytes,
                );
            }
            Op::Read {
                origin: Origin::Port { port: input, .. },
                level: Level::Element,
                lane,
                ..
            } if lane.bytes < bytes.min(4) => {
                let method = format!("load_{lane}_{}", bytes.min(4) * 8);
                self.code
                    .push(Kind::Load { input, method }, &[], bytes.min(4))
            }
            _ => self.values[id].expect("only constants have no value"),
        };
        if range.bytes() <= bytes && bytes < self.code.bytes(value) {
            return self.saturate(value, range, range, bytes);
        }
        let value = self.truncate(value, bytes);
        self.extend(value, range.has_negatives(), bytes)
    }

    /// Keeps at most `bytes` of each lane.
    pub(super) fn truncate(&mut self, mut value: Value, bytes: u32) -> Value {
        while self.code.bytes(value) > bytes {
            let from = self.code.bytes(value);
            value = self
                .code
                .resizing(format!("narrow_{}", from * 8), &[value], from / 2);
        }
        value
    }

    /// Widens each lane to at least `bytes`.
    pub(super) fn extend(&mut self, mut value: Value, signed: bool, bytes: u32) -> Value {
        while self.code.bytes(value) < bytes {
            let lane = Lane {
                bytes: self.code.bytes(value),
                signed,
            };
            value = self
                .code
                .resizing(format!("widen_{lane}"), &[value], lane.bytes * 2);
        }
        value
    }

    /// Clamps `value`, which lies in `range`, to `bounds`, and narrows it to `bytes`. Packs do what they can of it.
    pub(super) fn saturate(
        &mut self,
        mut value: Value,
        mut range: Range,
        bounds: Range,
        bytes: u32,
    ) -> Value {
        let result = range.clamped(bounds);
        while self.code.bytes(value) > bytes {
            let from = self.code.bytes(value);
            if from == 8
                || !range.fits(Lane {
                    bytes: from,
                    signed: true,
                })
            {
                (value, range) = (self.min_max(value, range, result), result);
            }
            if from == 8 {
                value = self.code.resizing("narrow_64", &[value], 4);
                continue;
            }
            let lane = packed_lane(result, bytes);
            value = if from == 2 * bytes {
                self.code
                    .resizing(format!("pack_i{}_{lane}", from * 8), &[value], bytes)
            } else {
                let halves = self.pack_loose(value);
                self.finish_loose(halves, lane)
            };
            range = range.clamped(lane.range());
        }
        self.min_max(value, range, result)
    }

    /// The first of two packs from 32 to 8 bits. It may leave lanes out of order.
    pub(super) fn pack_loose(&mut self, value: Value) -> Value {
        match &self.code.instructions[value] {
            Instruction {
                kind: Kind::Shift(method, 16),
                args,
                ..
            } if method == "shr_i32" => self.code.resizing("high_loose_32", &[args[0]], 2),
            _ => self.code.resizing("pack_loose_i32_i16", &[value], 2),
        }
    }

    /// The second pack, which restores the order.
    pub(super) fn finish_loose(&mut self, halves: Value, lane: Lane) -> Value {
        self.code
            .resizing(format!("pack_loose_i16_{lane}"), &[halves], 1)
    }

    /// Clamps `value` from `range` to the `result` within it.
    pub(super) fn min_max(&mut self, mut value: Value, range: Range, result: Range) -> Value {
        let bytes = self.code.bytes(value);
        let lane = Lane {
            bytes,
            signed: range.fits(Lane {
                bytes,
                signed: true,
            }),
        };
        for (method, bound, needed) in [
            ("min", result.hi, range.hi > result.hi),
            ("max", result.lo, range.lo < result.lo),
        ] {
            if needed {
                let bound = self.code.splat(bound.low_bits() as u64, bytes);
                value = self.code.call(format!("{method}_{lane}"), &[value, bound]);
            }
        }
        value
    }
}

/// The lane to pack into so that the pack's own saturation does most of the work.
pub(super) fn packed_lane(result: Range, bytes: u32) -> Lane {
    Lane {
        bytes,
        signed: result.lo != Int::ZERO
            && result.fits(Lane {
                bytes,
                signed: true,
            }),
    }
}
