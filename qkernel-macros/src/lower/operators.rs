//! Unary and binary operators.

use syn::{BinOp, ExprBinary, ExprUnary, UnOp};

use super::state::Lowering;
use super::value::{Scalar, Value};
use crate::ir::{Graph, Id, Op, Range, Round, Type};

impl<'a> Lowering<'a> {
    pub fn unary(&mut self, source: &'a ExprUnary) -> Option<Value> {
        let operand = self.scalar(&source.expr)?;
        let message = match source.op {
            UnOp::Neg(_) => {
                let negate = |graph: &mut Graph, args: &[Id]| graph.op(Op::Neg, args);
                let negated = self.meet(&[operand], Type::Int, source, negate)?;
                return Some(Value::Scalar(Scalar {
                    is_quotient: operand.is_quotient,
                    narrow: operand.narrow,
                    ..negated
                }));
            }
            UnOp::Not(_) if self.ty(operand) == Type::Bool => {
                return Some(self.graph.op(Op::Not, &[operand.id]).into());
            }
            UnOp::Not(_) => {
                "`!` needs a `bool`, because a kernel's integers have no width; write `x ^ 0xff` \
                 with the mask you mean, `-1 - x` for every bit, or `x == 0`"
            }
            _ => "operands are values, not references; remove the `*`",
        };
        self.fail(source, message)
    }

    pub fn binary(&mut self, source: &'a ExprBinary) -> Option<Value> {
        use BinOp as B;
        let (op, assigns) = match source.op {
            B::And(_) => return self.short_circuit(Op::And, source),
            B::Or(_) => return self.short_circuit(Op::Or, source),
            B::Eq(_) | B::Ne(_) | B::Lt(_) | B::Le(_) | B::Gt(_) | B::Ge(_) => {
                return self.comparison(source);
            }
            B::Add(_) => (Op::Add, false),
            B::Sub(_) => (Op::Sub, false),
            B::Mul(_) => (Op::Mul, false),
            B::Div(_) => (Op::Div, false),
            B::Rem(_) => (Op::Rem, false),
            B::BitAnd(_) => (Op::And, false),
            B::BitOr(_) => (Op::Or, false),
            B::BitXor(_) => (Op::Xor, false),
            B::Shl(_) => (Op::Shl, false),
            B::Shr(_) => (Op::Shr, false),
            B::AddAssign(_) => (Op::Add, true),
            B::SubAssign(_) => (Op::Sub, true),
            B::MulAssign(_) => (Op::Mul, true),
            B::DivAssign(_) => (Op::Div, true),
            B::RemAssign(_) => (Op::Rem, true),
            B::BitAndAssign(_) => (Op::And, true),
            B::BitOrAssign(_) => (Op::Or, true),
            B::BitXorAssign(_) => (Op::Xor, true),
            B::ShlAssign(_) => (Op::Shl, true),
            B::ShrAssign(_) => (Op::Shr, true),
            _ => return self.fail(&source.op, "this operator is not supported in a kernel"),
        };
        if assigns {
            return self.compound_assignment(op, source);
        }
        let left = self.scalar(&source.left);
        let right = self.scalar(&source.right);
        let result = self.arithmetic(op, [left?, right?], source);
        result.map(Value::Scalar)
    }

    fn compound_assignment(&mut self, op: Op, source: &'a ExprBinary) -> Option<Value> {
        // Rust evaluates the right side first, and the place once.
        let right = self.scalar(&source.right);
        let place = self.place(&source.left)?;
        let left = self.read_place(&place)?;
        let left = self.expect_scalar(&left, &*source.left)?;
        let value = right.and_then(|right| self.arithmetic(op, [left, right], source));
        self.write_place(&place, value.map(Value::Scalar), &source.right)
    }

    fn arithmetic(&mut self, op: Op, operands: [Scalar; 2], source: &ExprBinary) -> Option<Scalar> {
        let has_floats = operands.iter().any(|&operand| self.ty(operand).is_float());
        let is_bitwise = matches!(op, Op::And | Op::Or | Op::Xor);
        let is_shift = matches!(op, Op::Shl | Op::Shr);
        if has_floats && (is_bitwise || is_shift) {
            let message = "bit operations need integers; convert the float with `as` or `to_bits`";
            return self.fail(source, message);
        }
        let count = self.graph.range(operands[1].id);
        if is_shift && !count.within(Range::new(0, 127)) {
            let problem = format!("this shift count spans {count}, outside `0..=127`");
            let remedy = "bound it with `clamp`, `min` or `&`";
            return self.fail_range(&*source.right, &problem, remedy, operands[0]);
        }
        let is_quotient = op == Op::Div && !has_floats;
        let op = if is_quotient {
            Op::Quotient(Round::TowardZero)
        } else {
            op
        };
        let floor = if is_bitwise { Type::Bool } else { Type::Int };
        let apply = |graph: &mut Graph, args: &[Id]| graph.op(op.clone(), args);
        let result = self.meet(&operands, floor, source, apply)?;
        Some(Scalar {
            is_quotient,
            ..result
        })
    }

    fn comparison(&mut self, source: &'a ExprBinary) -> Option<Value> {
        let left = self.scalar(&source.left);
        let right = self.scalar(&source.right);
        let compare = |graph: &mut Graph, args: &[Id]| match source.op {
            BinOp::Lt(_) => graph.op(Op::Lt, args),
            BinOp::Le(_) => graph.op(Op::Le, args),
            BinOp::Gt(_) => graph.op(Op::Lt, &[args[1], args[0]]),
            BinOp::Ge(_) => graph.op(Op::Le, &[args[1], args[0]]),
            BinOp::Eq(_) => graph.op(Op::Eq, args),
            _ => {
                let equal = graph.op(Op::Eq, args);
                graph.op(Op::Not, &[equal])
            }
        };
        let compared = self.meet(&[left?, right?], Type::Int, source, compare);
        compared.map(Value::Scalar)
    }
}
