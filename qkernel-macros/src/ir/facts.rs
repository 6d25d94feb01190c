//! Interval arithmetic: what is known of a value, from what is known of its arguments.

use super::eval::evaluate;
use super::int::Int;
use super::op::{Op, Reduction};
use super::range::Range;
use super::types::{Constant, Type};
use crate::dtype::Specials;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Facts {
    Bool,
    Int(Range),
    Float(Interval),
}

/// A float is within `lo..=hi`, where the zeros count as equal, or is NaN if `nan`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub lo: f64,
    pub hi: f64,
    pub nan: bool,
}

impl Interval {
    pub const ANY: Self = Self {
        lo: f64::NEG_INFINITY,
        hi: f64::INFINITY,
        nan: true,
    };

    fn single(value: f64) -> Self {
        if value.is_nan() {
            Self::ANY
        } else {
            Self {
                lo: value,
                hi: value,
                nan: false,
            }
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            lo: self.lo.min(other.lo),
            hi: self.hi.max(other.hi),
            nan: self.nan || other.nan,
        }
    }

    pub fn magnitude(self) -> f64 {
        self.lo.abs().max(self.hi.abs())
    }

    fn has_zero(self) -> bool {
        self.lo <= 0.0 && self.hi >= 0.0
    }
}

impl Facts {
    /// A `bool` is 0 or 1.
    pub fn range(self) -> Range {
        if let Self::Int(range) = self {
            range
        } else {
            Range::new(0, 1)
        }
    }

    pub fn interval(self) -> Interval {
        if let Self::Float(interval) = self {
            interval
        } else {
            Interval::ANY
        }
    }

    pub fn intersect(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.intersect(b).unwrap_or(a)),
            // A value that is always NaN may have disjoint intervals; either one is true of it.
            (Self::Float(a), Self::Float(b)) if a.lo.max(b.lo) <= a.hi.min(b.hi) => {
                Self::Float(Interval {
                    lo: a.lo.max(b.lo),
                    hi: a.hi.min(b.hi),
                    nan: a.nan && b.nan,
                })
            }
            _ => self,
        }
    }
}

pub fn infer(op: &Op, ty: Type, args: &[Facts]) -> Facts {
    match ty {
        Type::Bool => Facts::Bool,
        Type::Int if args.contains(&Facts::Int(Range::UNBOUNDED)) => Facts::Int(Range::UNBOUNDED),
        Type::Int => Facts::Int(integer_range(op, args).unwrap_or(Range::UNBOUNDED)),
        Type::F32 | Type::F64 => {
            Facts::Float(float_interval(op, ty, args).unwrap_or(Interval::ANY))
        }
    }
}

fn integer_range(op: &Op, args: &[Facts]) -> Option<Range> {
    let arg = |index: usize| args[index].range();
    match op {
        Op::Constant(value) => value.int().map(Range::single),
        Op::Read { range, .. } | Op::Gather { range, .. } => *range,
        // Lowering bounds a sum and a position, since it knows how long a group may be.
        Op::Reduce(Reduction::Min | Reduction::Max) => Some(arg(0)),
        Op::Pick => Some(arg(2)),
        Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max | Op::Shl | Op::Shr | Op::Fused(..) => {
            at_corners(op, arg(0), arg(1))
        }
        Op::Quotient(_) => {
            // The quotient is monotonic on each side of a zero divisor.
            let sides = [
                Range {
                    hi: -Int::ONE,
                    ..Range::UNBOUNDED
                },
                Range {
                    lo: Int::ONE,
                    ..Range::UNBOUNDED
                },
            ];
            let parts = sides
                .into_iter()
                .chain([Range::new(0, 0)])
                .filter_map(|side| side.intersect(arg(1)));
            parts
                .filter_map(|divisor| at_corners(op, arg(0), divisor))
                .reduce(Range::union)
        }
        Op::Rem => {
            let limit = Int::new(false, arg(1).magnitude().saturating_sub(1));
            Some(arg(0).union(Range::new(0, 0)).clamped(Range {
                lo: -limit,
                hi: limit,
            }))
        }
        Op::Neg => Some(Range {
            lo: -arg(0).hi,
            hi: -arg(0).lo,
        }),
        Op::Abs => Range::hull([
            arg(0).lo.abs(),
            arg(0).hi.abs(),
            Int::ZERO.clamp(arg(0).lo, arg(0).hi).abs(),
        ]),
        Op::And | Op::Or | Op::Xor => bitwise_range(op, arg(0), arg(1)),
        Op::Select => Some(arg(1).union(arg(2))),
        Op::Lookup(table) => Range::hull(table.iter().filter_map(|entry| entry.int())),
        Op::Convert => Some(arg(0)),
        Op::ToInt(round, bounds) => {
            let Interval { lo, hi, nan } = args[0].interval();
            let ends =
                [lo, hi, if nan { 0.0 } else { lo }].map(|end| Int::from_float(round.apply(end)));
            Some(Range::hull(ends)?.clamped(*bounds))
        }
        Op::Clamp(bounds) => Some(arg(0).clamped(*bounds)),
        Op::Wrap { bits, signed } => {
            let all = Range::of_bits(*bits, *signed);
            Some(if arg(0).within(all) { arg(0) } else { all })
        }
        Op::Encode { dtype, .. } => Some(Range::of_bits(dtype.format().bits(), false)),
        Op::Estimate => Some(Range::of_bits(16, true)),
        Op::Bits(from) => Some(Range::of_bits(from.bytes() * 8, false)),
        _ => None,
    }
}

/// The range of an operation that is monotonic in each argument while the other is fixed.
fn at_corners(op: &Op, a: Range, b: Range) -> Option<Range> {
    let at = |a, b| evaluate(op, Type::Int, &[Constant::Int(a), Constant::Int(b)])?.int();
    Range::hull([
        at(a.lo, b.lo)?,
        at(a.lo, b.hi)?,
        at(a.hi, b.lo)?,
        at(a.hi, b.hi)?,
    ])
}

fn bitwise_range(op: &Op, a: Range, b: Range) -> Option<Range> {
    let both = a.union(b);
    if *op == Op::And {
        let masks = [a, b].into_iter().filter(|range| !range.has_negatives());
        if let Some(hi) = masks.map(|range| range.hi).min() {
            return Some(Range { lo: Int::ZERO, hi });
        }
    }
    let bits = both.lo.significant_bits().max(both.hi.significant_bits())
        + u32::from(both.has_negatives());
    (bits <= 128).then(|| Range::of_bits(bits.max(1), both.has_negatives()))
}

fn float_interval(op: &Op, ty: Type, args: &[Facts]) -> Option<Interval> {
    let arg = |index: usize| args[index].interval();
    let nan = args
        .iter()
        .any(|facts| matches!(facts, Facts::Float(Interval { nan: true, .. })));
    let at = |ends: &[f64]| {
        let ends: Vec<Constant> = ends.iter().copied().map(Constant::from_float).collect();
        Some(Interval::single(evaluate(op, ty, &ends)?.float()?))
    };
    let ends = || {
        Some(Interval {
            nan,
            ..at(&[arg(0).lo])?.union(at(&[arg(0).hi])?)
        })
    };
    let corners = || {
        let a = arg(0);
        let b = arg(1);
        let hull = at(&[a.lo, b.lo])?
            .union(at(&[a.lo, b.hi])?)
            .union(at(&[a.hi, b.lo])?)
            .union(at(&[a.hi, b.hi])?);
        Some(Interval {
            nan: nan || hull.nan,
            ..hull
        })
    };
    let finite = |index| arg(index).magnitude().is_finite();
    match op {
        Op::Constant(value) => value.float().map(Interval::single),
        Op::Convert if !matches!(args[0], Facts::Float(_)) => {
            let Range { lo, hi } = args[0].range();
            Some(Interval {
                lo: lo.to_float(ty == Type::F32),
                hi: hi.to_float(ty == Type::F32),
                nan: false,
            })
        }
        Op::Convert | Op::Neg | Op::Round(_) => ends(),
        Op::RoundBy => Some(Interval {
            lo: arg(1).lo.floor(),
            hi: arg(1).hi.ceil(),
            nan,
        }),
        Op::Sqrt if arg(0).lo >= 0.0 => ends(),
        Op::Abs if arg(0).has_zero() => Some(Interval { lo: 0.0, ..ends()? }),
        Op::Abs => ends(),
        Op::Add | Op::Sub => corners(),
        Op::Mul if finite(0) && finite(1) => corners(),
        Op::Div if finite(0) && !arg(1).has_zero() => corners(),
        Op::Min | Op::Max | Op::Lesser | Op::Greater => {
            // Where one argument is NaN the other comes through, except that `Lesser` and `Greater`
            // give the second.
            let ignores_nan = matches!(op, Op::Min | Op::Max);
            let mut hull = corners()?;
            hull = if arg(0).nan { hull.union(arg(1)) } else { hull };
            hull = if arg(1).nan && ignores_nan {
                hull.union(arg(0))
            } else {
                hull
            };
            Some(Interval {
                nan: arg(1).nan && (arg(0).nan || !ignores_nan),
                ..hull
            })
        }
        Op::CopySign => Some(Interval {
            lo: -arg(0).magnitude(),
            hi: arg(0).magnitude(),
            nan: arg(0).nan,
        }),
        Op::Select => Some(arg(1).union(arg(2))),
        // An empty group gives NaN.
        Op::Reduce(Reduction::Min | Reduction::Max) => Some(Interval {
            nan: true,
            ..arg(0)
        }),
        Op::Pick => Some(arg(2)),
        Op::Math(function) if function.bounded => Some(Interval {
            lo: -1.0,
            hi: 1.0,
            nan: nan || !finite(0),
        }),
        Op::Lookup(table) => table
            .iter()
            .filter_map(|entry| entry.float())
            .map(Interval::single)
            .reduce(Interval::union),
        Op::Decode(dtype) if dtype.format().specials != Specials::Ieee => {
            let format = dtype.format();
            Some(Interval {
                lo: format.min(),
                hi: format.max(),
                nan: format.specials != Specials::None,
            })
        }
        _ => None,
    }
}
