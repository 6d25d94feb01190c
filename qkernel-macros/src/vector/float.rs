//! Float instructions.

use super::select::Selector;
use super::{Kind, Value};
use crate::dtype::F16;
use crate::ir::{Id, Level, Op, Origin, Round, snake_case};

impl Selector<'_> {
    pub(super) fn float(&mut self, id: Id) -> Value {
        let node = &self.graph[id];
        let (bytes, bits) = (node.ty.bytes(), node.ty.bytes() * 8);
        match node.op {
            Op::Select => return self.choose(id, bytes),
            Op::Decode(_) => return self.decode_f16(node.args[0]),
            _ => {}
        }
        let args = self.fetch_args(id, bytes);
        let sign = self.code.splat_float(-0.0, bytes);
        let per_lane = |call: String, reason: String| Kind::PerLane {
            closure: format!("{call}.to_bits()"),
            reason,
        };
        match node.op {
            Op::FromBits(_) => args[0],
            Op::Neg => self.code.call("xor", &[args[0], sign]),
            Op::Abs => self.code.call("and_not", &[args[0], sign]),
            Op::CopySign => {
                let mut negative = self.code.call("and", &[args[1], sign]);
                if self.graph.interval(node.args[1]).nan {
                    let ordered = self.code.float("eq", &[args[1], args[1]]);
                    negative = self.code.call("and", &[ordered, negative]);
                }
                let magnitude = self.code.call("and_not", &[args[0], sign]);
                self.code.call("or", &[magnitude, negative])
            }
            Op::Round(round) => self.round(args[0], round),
            Op::Math(function) if bytes == 4 => self.code.push(Kind::Math(function), &args, bytes),
            Op::Math(function) => {
                let call = format!(
                    "|__a, _| __qk::math::{}_f64(f64::from_bits(__a))",
                    function.name
                );
                let kind = per_lane(
                    call,
                    format!("`{}` has no vector form in f64", function.name),
                );
                self.code.push(kind, &[args[0], args[0]], bytes)
            }
            Op::Rem => {
                let operands = format!("f{bits}::from_bits(__a), f{bits}::from_bits(__b)");
                let call = format!("|__a, __b| __qk::scalar::remainder_f{bits}({operands})");
                self.code.push(
                    per_lane(call, "no vector has a float `%`".to_owned()),
                    &args,
                    bytes,
                )
            }
            _ => self.code.float(&snake_case(&node.op), &args),
        }
    }

    pub(super) fn round(&mut self, value: Value, round: Round) -> Value {
        let method = match round {
            Round::NearestEven => "round_even",
            Round::NearestAway => "round_away",
            Round::TowardZero => "trunc",
            Round::Down => "floor",
            Round::Up => "ceil",
        };
        self.code.float(method, &[value])
    }

    fn decode_f16(&mut self, code: Id) -> Value {
        match self.graph[code].op {
            Op::Read {
                origin: Origin::Port { port: input, .. },
                level: Level::Element,
                lane,
                ..
            } if lane == F16.lane() => self.code.push(
                Kind::Load {
                    input,
                    method: "load_f16".to_owned(),
                },
                &[],
                4,
            ),
            Op::Encode { .. } => {
                let value = self.fetch(self.graph[code].args[0], 4);
                self.code.call("round_to_f16", &[value])
            }
            _ => {
                let code = self.fetch(code, 2);
                self.code.resizing("widen_f16", &[code], 4)
            }
        }
    }
}
