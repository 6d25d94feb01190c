//! Unary and binary operators.

use syn::{BinOp, ExprBinary, ExprUnary, UnOp};

use super::Lowering;
use super::value::{Scalar, Value};
use crate::ir::{Op, Range, Round, Type};

impl<'a> Lowering<'a, '_> {
    pub(super) fn unary(&mut self, source: &'a ExprUnary) -> Option<Value> {
        let operand = self.scalar(&source.expr)?;
        match source.op {
            UnOp::Neg(_) => {
                let negated = self.meet([operand], Type::Int, source, |graph, _, args| {
                    graph.op(Op::Neg, &args)
                })?;
                Some(Value::Scalar(Scalar {
                    is_quotient: operand.is_quotient,
                    ..negated
                }))
            }
            UnOp::Not(_) if self.ty(operand) == Type::Bool => {
                Some(self.graph.op(Op::Not, &[operand.id]).into())
            }
            UnOp::Not(_) => {
                let message = "`!` needs a `bool`, because a kernel's integers have no width; write `x ^ 0xff` with \
                               the mask you mean, `-1 - x` for every bit, or `x == 0`";
                self.fail(source, message)
            }
            _ => self.fail(
                source,
                "operands are values, not references; remove the `*`",
            ),
        }
    }

    pub(super) fn binary(&mut self, source: &'a ExprBinary) -> Option<Value> {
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
        if !assigns {
            let (left, right) = (self.scalar(&source.left), self.scalar(&source.right));
            return self
                .arithmetic(&op, [left?, right?], source)
                .map(Value::Scalar);
        }
        // Rust evaluates the right side of a compound assignment first.
        let (right, left) = (self.scalar(&source.right), self.scalar(&source.left)?);
        let value = right.and_then(|right| self.arithmetic(&op, [left, right], source));
        self.assign(&source.left, value.map(Value::Scalar))
    }

    fn arithmetic(
        &mut self,
        op: &Op,
        operands: [Scalar; 2],
        source: &ExprBinary,
    ) -> Option<Scalar> {
        let floats = operands.iter().any(|&operand| self.ty(operand).is_float());
        let (bitwise, shift) = (
            matches!(op, Op::And | Op::Or | Op::Xor),
            matches!(op, Op::Shl | Op::Shr),
        );
        if floats && (bitwise || shift) {
            return self.fail(
                source,
                "bit operations need integers; convert the float with `as`",
            );
        }
        let count = self.graph.range(operands[1].id);
        if shift && !count.within(Range::new(0, 127)) {
            let problem = format!("this shift count spans {count}, outside `0..=127`");
            return self.fail_range(
                &*source.right,
                &problem,
                "bound it with `clamp`, `min` or `&`",
                operands[0],
            );
        }
        let is_quotient = *op == Op::Div && !floats;
        let op = if is_quotient {
            &Op::Quotient(Round::TowardZero)
        } else {
            op
        };
        let floor = if bitwise { Type::Bool } else { Type::Int };
        let result = self.meet(operands, floor, source, |graph, _, args| {
            graph.op(op.clone(), &args)
        })?;
        Some(Scalar {
            is_quotient,
            ..result
        })
    }

    fn comparison(&mut self, source: &'a ExprBinary) -> Option<Value> {
        let (left, right) = (self.scalar(&source.left), self.scalar(&source.right));
        let compared = self.meet(
            [left?, right?],
            Type::Int,
            source,
            |graph, _, [a, b]| match source.op {
                BinOp::Lt(_) => graph.op(Op::Lt, &[a, b]),
                BinOp::Le(_) => graph.op(Op::Le, &[a, b]),
                BinOp::Gt(_) => graph.op(Op::Lt, &[b, a]),
                BinOp::Ge(_) => graph.op(Op::Le, &[b, a]),
                BinOp::Eq(_) => graph.op(Op::Eq, &[a, b]),
                _ => {
                    let equal = graph.op(Op::Eq, &[a, b]);
                    graph.op(Op::Not, &[equal])
                }
            },
        );
        compared.map(Value::Scalar)
    }
}
