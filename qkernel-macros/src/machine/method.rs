//! The methods of the op layer that generated code calls, with the name, lanes and cost of each.
//!
//! A method takes its width from its arguments. The op layer documents what each one does.

use crate::ir::{Lane, Round};

/// How a method reads integer lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    And,
    AndNot,
    Or,
    Xor,
    Select,

    Add,
    Sub,
    Mul,
    Eq,
    Lt(Sign),
    Min(Sign),
    Max(Sign),
    Abs,
    AddSaturating(Sign),
    SubSaturating(Sign),
    Average,
    MulHigh(Sign),
    MulRound,
    MulShort,
    MulWide(Sign),
    DotPairs,
    Shl(u32),
    Shr(Sign, u32),
    ShlByLane,
    ShrByLane(Sign),

    Widen(Sign),
    Narrow,
    /// Narrows signed lanes, saturating them to lanes of this sign.
    Pack(Sign),
    PackLoose,
    HighLoose,
    FinishLoose(Sign),
    Zip,
    SpreadBytes,
    PairBytes,

    Float(FloatMethod),
    /// For small whole numbers, whose quotient will be rounded to one.
    DivWhole,
    /// From an integer to the float of its width.
    ToFloat(Sign),
    I32ToF64,
    Int64ToF32(Sign),
    /// For values in range.
    F32ToI32(Round),
    /// For any value.
    F32ToI32Bounded(Round),
    /// For any value, if all negative results will be raised.
    F32ToI32Capped(Round),
    F32ToFixed,
    F64ToI32,
    F64ToInt64(Sign),
    F16ToF32,
    F32ToF16,
    RoundToF16,
    F32ToF64,
    F64ToF32,
}

/// A method that exists for `f32` and for `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatMethod {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    MulAdd,
    Eq,
    Lt,
    Le,
    Min,
    Max,
    Lesser,
    Greater,
    Round(Round),
}

/// A constant that follows the registers in a call.
#[derive(Clone, Copy)]
pub enum Immediate {
    Count(u32),
    Round(Round),
}

/// How a method's name goes on from its stem, to say which lanes it reads.
#[derive(Clone, Copy)]
enum Suffix {
    None,
    /// `add_16`.
    Width,
    /// `min_u16`.
    Integer(Sign),
    /// `add_f32`.
    Float,
    /// `pack_i16_u8`.
    Packed(Sign),
    /// `u32_to_f32`, which needs no stem.
    ToFloat(Sign),
}

/// The width of a result's lanes, beside the arguments'.
#[derive(Clone, Copy)]
enum Lanes {
    Same,
    Double,
    Quadruple,
    Half,
}

struct Row {
    stem: &'static str,
    suffix: Suffix,
    lanes: Lanes,
    /// Roughly how many simple instructions one register of the result takes.
    cost: u32,
}

impl Method {
    /// The method for one part of a value. `DivWhole` leaves the divider idle, so that takes every
    /// other part.
    pub fn for_part(self, part: u32) -> Self {
        match self {
            Self::DivWhole if part % 2 == 1 => Self::Float(FloatMethod::Div),
            _ => self,
        }
    }

    fn row(self) -> Row {
        use Lanes::{Double, Half, Quadruple, Same};
        use Sign::{Signed, Unsigned};
        use Suffix::{Integer, Width};

        let (stem, suffix, lanes, cost) = match self {
            Self::And => ("and", Suffix::None, Same, 1),
            Self::AndNot => ("and_not", Suffix::None, Same, 1),
            Self::Or => ("or", Suffix::None, Same, 1),
            Self::Xor => ("xor", Suffix::None, Same, 1),
            Self::Select => ("select", Width, Same, 1),

            Self::Add => ("add", Width, Same, 1),
            Self::Sub => ("sub", Width, Same, 1),
            Self::Mul => ("mul", Width, Same, 1),
            Self::Eq => ("eq", Width, Same, 1),
            Self::Lt(sign) => ("lt", Integer(sign), Same, 1),
            Self::Min(sign) => ("min", Integer(sign), Same, 1),
            Self::Max(sign) => ("max", Integer(sign), Same, 1),
            Self::Abs => ("abs", Integer(Signed), Same, 1),
            Self::AddSaturating(sign) => ("add_sat", Integer(sign), Same, 1),
            Self::SubSaturating(sign) => ("sub_sat", Integer(sign), Same, 1),
            Self::Average => ("avg", Integer(Unsigned), Same, 1),
            Self::MulHigh(sign) => ("mul_high", Integer(sign), Same, 1),
            Self::MulRound => ("mul_round", Integer(Signed), Same, 1),
            Self::MulShort => ("mul_short", Width, Same, 1),
            Self::MulWide(Signed) => ("mul_wide_i32", Suffix::None, Same, 1),
            Self::MulWide(Unsigned) => ("mul_wide_u32", Suffix::None, Same, 1),
            Self::DotPairs => ("dot_pairs_i16", Suffix::None, Same, 1),
            Self::Shl(_) => ("shl", Width, Same, 1),
            Self::Shr(sign, _) => ("shr", Integer(sign), Same, 1),
            Self::ShlByLane => ("shlv", Width, Same, 1),
            Self::ShrByLane(sign) => ("shrv", Integer(sign), Same, 1),

            Self::Widen(sign) => ("widen", Integer(sign), Double, 1),
            Self::Narrow => ("narrow", Width, Half, 1),
            Self::Pack(sign) => ("pack", Suffix::Packed(sign), Half, 1),
            Self::PackLoose => ("pack_loose", Suffix::Packed(Signed), Half, 1),
            Self::HighLoose => ("high_loose", Width, Half, 1),
            Self::FinishLoose(sign) => ("pack_loose", Suffix::Packed(sign), Half, 1),
            Self::Zip => ("zip", Width, Double, 2),
            Self::SpreadBytes => ("spread_u8", Suffix::None, Quadruple, 1),
            Self::PairBytes => ("pair_u8", Suffix::None, Quadruple, 2),

            Self::Float(method) => (method.stem(), Suffix::Float, Same, method.cost()),
            Self::DivWhole => ("div_whole", Suffix::Float, Same, 8),
            Self::ToFloat(sign) => ("", Suffix::ToFloat(sign), Same, 1),
            Self::I32ToF64 => ("widen_i32_f64", Suffix::None, Double, 1),
            Self::Int64ToF32(Signed) => ("narrow_i64_f32", Suffix::None, Half, 1),
            Self::Int64ToF32(Unsigned) => ("narrow_u64_f32", Suffix::None, Half, 1),
            Self::F32ToI32(_) => ("f32_to_i32_by", Suffix::None, Same, 1),
            Self::F32ToI32Bounded(_) => ("f32_to_i32_bounded_by", Suffix::None, Same, 3),
            Self::F32ToI32Capped(_) => ("f32_to_i32_capped_by", Suffix::None, Same, 2),
            Self::F32ToFixed => ("f32_to_fixed", Suffix::None, Same, 1),
            Self::F64ToI32 => ("narrow_f64_i32", Suffix::None, Half, 1),
            Self::F64ToInt64(sign) => ("f64_to", Integer(sign), Same, 1),
            Self::F16ToF32 => ("widen", Suffix::Float, Double, 1),
            Self::F32ToF16 => ("narrow", Suffix::Float, Half, 1),
            Self::RoundToF16 => ("round_to_f16", Suffix::None, Same, 1),
            Self::F32ToF64 => ("widen", Suffix::Float, Double, 1),
            Self::F64ToF32 => ("narrow", Suffix::Float, Half, 1),
        };
        Row {
            stem,
            suffix,
            lanes,
            cost,
        }
    }

    /// The op layer's name, for arguments in lanes of `bytes`.
    pub fn name(self, bytes: u32) -> String {
        let Row { stem, suffix, .. } = self.row();
        let bits = bytes * 8;
        match suffix {
            Suffix::None => stem.to_owned(),
            Suffix::Width => format!("{stem}_{bits}"),
            Suffix::Integer(sign) => format!("{stem}_{}", sign.lane(bytes)),
            Suffix::Float => format!("{stem}_f{bits}"),
            Suffix::Packed(sign) => format!("{stem}_i{bits}_{}", sign.lane(bytes / 2)),
            Suffix::ToFloat(sign) => format!("{}_to_f{bits}", sign.lane(bytes)),
        }
    }

    /// The width of the result's lanes, for arguments in lanes of `bytes`.
    pub fn result_bytes(self, bytes: u32) -> u32 {
        match self.row().lanes {
            Lanes::Same => bytes,
            Lanes::Double => bytes * 2,
            Lanes::Quadruple => bytes * 4,
            Lanes::Half => bytes / 2,
        }
    }

    /// Whether the runtime has a form that keeps lanes of `bytes` within their blocks.
    pub fn has_blockwise_form(self, bytes: u32) -> bool {
        matches!(
            (self, bytes),
            (Self::Widen(_), 1 | 2)
                | (Self::SpreadBytes | Self::PairBytes, 1)
                | (Self::Zip | Self::FinishLoose(_), 2)
                | (Self::Pack(_) | Self::Narrow, 2 | 4)
        )
    }

    pub fn cost(self) -> u32 {
        let rounding = match self.constant() {
            // No x86 instruction rounds this way.
            Some(Immediate::Round(Round::NearestAway)) => 2,
            _ => 0,
        };
        self.row().cost + rounding
    }

    pub fn constant(self) -> Option<Immediate> {
        match self {
            Self::Shl(count) | Self::Shr(_, count) => Some(Immediate::Count(count)),
            Self::F32ToI32(round) | Self::F32ToI32Bounded(round) | Self::F32ToI32Capped(round) => {
                Some(Immediate::Round(round))
            }
            _ => None,
        }
    }
}

impl FloatMethod {
    fn stem(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::Div => "div",
            Self::Sqrt => "sqrt",
            Self::MulAdd => "mul_add",
            Self::Eq => "eq",
            Self::Lt => "lt",
            Self::Le => "le",
            Self::Min => "min",
            Self::Max => "max",
            Self::Lesser => "lesser",
            Self::Greater => "greater",
            Self::Round(Round::NearestEven) => "round_even",
            Self::Round(Round::NearestAway) => "round_away",
            Self::Round(Round::TowardZero) => "trunc",
            Self::Round(Round::Down) => "floor",
            Self::Round(Round::Up) => "ceil",
        }
    }

    fn cost(self) -> u32 {
        match self {
            Self::Div | Self::Sqrt => 8,
            _ => 1,
        }
    }
}

impl Sign {
    pub fn new(signed: bool) -> Self {
        if signed { Self::Signed } else { Self::Unsigned }
    }

    pub fn of(lane: Lane) -> Self {
        Self::new(lane.signed)
    }

    pub fn lane(self, bytes: u32) -> Lane {
        Lane {
            bytes,
            signed: self == Self::Signed,
        }
    }
}
