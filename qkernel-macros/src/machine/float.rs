//! Float instructions.

use super::instruction::{Kind, Load, PerLane, Rounded, Value};
use super::method::{FloatMethod, Method};
use super::selector::Selector;
use crate::dtype::F16;
use crate::ir::{Function, Id, Op};

impl Selector<'_> {
    pub fn float(&mut self, id: Id) -> Value {
        let node = &self.graph[id];
        let bytes = node.ty.bytes();
        match node.op {
            Op::Select => return self.choose(id, bytes),
            Op::Decode(_) => return self.decode_f16(node.args[0]),
            _ => {}
        }
        let args = self.fetch_args(id, bytes);
        let sign = self.code.splat_float(-0.0, bytes);
        match node.op {
            Op::FromBits(_) => args[0],
            Op::RoundBy => {
                self.code
                    .push(Kind::ByRounding(Rounded::Float), &[args[1], args[0]], bytes)
            }
            Op::Neg => self.code.call(Method::Xor, &[args[0], sign]),
            Op::Abs => self.code.call(Method::AndNot, &[args[0], sign]),
            Op::CopySign => {
                let mut negative = self.code.call(Method::And, &[args[1], sign]);
                if self.graph.interval(node.args[1]).nan {
                    let ordered = self.code.float(FloatMethod::Eq, &[args[1], args[1]]);
                    negative = self.code.call(Method::And, &[ordered, negative]);
                }
                let magnitude = self.code.call(Method::AndNot, &[args[0], sign]);
                self.code.call(Method::Or, &[magnitude, negative])
            }
            Op::Math(function) if bytes == 4 => self.code.push(Kind::Math(function), &args, bytes),
            Op::Math(function) => {
                let pair = [args[0], args[args.len() - 1]];
                let kind = Kind::PerLane(PerLane::Math(function));
                self.code.push(kind, &pair, bytes)
            }
            Op::Rem => {
                let kind = Kind::PerLane(PerLane::FloatRemainder);
                self.code.push(kind, &args, bytes)
            }
            _ => self.code.float(method_for(&node.op), &args),
        }
    }

    pub fn encode_f16(&mut self, source: Id) -> Value {
        let node = &self.graph[source];
        let value = match (&node.op, &node.args[..]) {
            (
                &Op::Math(&Function {
                    for_f16: Some(cheaper),
                    ..
                }),
                &[arg],
            ) if self.graph[arg].op == Op::Decode(F16) => {
                let arg = self.fetch(arg, 4);
                self.code.push(Kind::Math(cheaper), &[arg], 4)
            }
            _ => self.fetch(source, 4),
        };
        self.code.call(Method::F32ToF16, &[value])
    }

    fn decode_f16(&mut self, code: Id) -> Value {
        let node = &self.graph[code];
        if let Some((place, lane)) = self.convertible_load(code)
            && lane.bytes == 2
        {
            return self.code.push(Kind::Load(place, Load::F16), &[], 4);
        }
        if let Op::Encode { .. } = node.op {
            let value = self.fetch(node.args[0], 4);
            return self.code.call(Method::RoundToF16, &[value]);
        }
        let code = self.fetch(code, 2);
        self.code.call(Method::F16ToF32, &[code])
    }
}

fn method_for(op: &Op) -> FloatMethod {
    match op {
        Op::Add => FloatMethod::Add,
        Op::Sub => FloatMethod::Sub,
        Op::Mul => FloatMethod::Mul,
        Op::Div => FloatMethod::Div,
        Op::Sqrt => FloatMethod::Sqrt,
        Op::MulAdd => FloatMethod::MulAdd,
        Op::Min => FloatMethod::Min,
        Op::Max => FloatMethod::Max,
        Op::Lesser => FloatMethod::Lesser,
        Op::Greater => FloatMethod::Greater,
        Op::Round(round) => FloatMethod::Round(*round),
        _ => unreachable!("no float comes from {op:?}"),
    }
}
