//! One instruction: where its value comes from, and what that costs.

use std::rc::Rc;

use super::method::Method;
use crate::ir::{Function, Lane, Round};

/// An instruction's position in its listing.
pub type Value = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub kind: Kind,
    pub args: Vec<Value>,
    /// The width of the result's lanes.
    pub bytes: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Reads a value of each element.
    Load(Place, Load),
    /// Reads a value that is usually the same along a row.
    Param(Place),
    /// A constant from outside the kernel.
    Outer {
        index: usize,
        is_float: bool,
    },
    Splat(u64),
    Call(Method),
    /// Looks its argument up among entries that are as wide as the result's lanes.
    Table(Rc<[u32]>),
    /// Looks its argument up in the table at a link.
    Gather(usize, Gather),
    Math(&'static Function),
    /// Passes a fixed-point value through, and puts the step in doubt if a fraction is below the
    /// second argument.
    Doubt,
    /// Rounds floats by the policy in the second argument, which is the same in every lane. It
    /// branches once for all of a step's registers.
    ByRounding(Rounded),
    PerLane(PerLane),
}

/// What rounding by a run-time policy gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rounded {
    Float,
    /// As [`Method::F32ToI32Bounded`].
    Bounded,
    /// As [`Method::F32ToI32Capped`].
    Capped,
}

/// One channel of a link, or one entry of a table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub link: usize,
    pub channel: usize,
}

/// Writes one channel of a link, or all channels of one that interleaves.
pub struct Store {
    pub link: usize,
    /// The first channel.
    pub channel: usize,
    pub values: Vec<Value>,
}

/// A look-up in a table that is only known when the kernel runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gather {
    /// Of so many bytes, in 8-bit lanes.
    Shuffle16,
    Shuffle256,
    /// These extend an entry, or half of one, with zeros to a 32-bit lane.
    Bits8,
    Bits16,
    Bits32,
    LowHalf,
    HighHalf,
}

/// How elements in memory become lanes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Load {
    Plain,
    /// Integers of this narrower type.
    Widening(Lane),
    /// `f16` as `f32`.
    F16,
}

/// An operation of two arguments that no vector has, so that scalar code runs on each lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PerLane {
    /// A function of `f64`.
    Math(&'static Function),
    FloatRemainder,
    Quotient(Round, [Lane; 2]),
    Remainder([Lane; 2]),
}

/// A table of up to this many entries is one or two registers, and a look-up is a shuffle.
pub const SHUFFLED_ENTRIES: usize = 16;

impl Instruction {
    /// Roughly how many simple instructions one register of the result takes.
    pub fn cost(&self) -> u32 {
        match &self.kind {
            Kind::Param(_) | Kind::Outer { .. } | Kind::Splat(_) => 0,
            Kind::Load(..) | Kind::Doubt => 1,
            Kind::Call(method) => method.cost(),
            Kind::Table(entries) if entries.len() <= SHUFFLED_ENTRIES => 2,
            Kind::Gather(_, Gather::Shuffle16) => 2,
            Kind::Table(_) | Kind::Gather(..) => 24,
            Kind::ByRounding(_) => 4,
            Kind::Math(function) => function.cost,
            Kind::PerLane(_) => 200,
        }
    }

    /// The op layer's method for a table of so many `entries`.
    pub fn table_method(&self, entries: usize) -> &'static str {
        match (self.bytes, entries) {
            (1, ..=SHUFFLED_ENTRIES) => "lookup16_8",
            (1, _) => "lookup256_8",
            (_, ..=SHUFFLED_ENTRIES) => "lookup16_32",
            _ => "gather_32",
        }
    }
}

impl Rounded {
    /// The runtime's method, for floats of `bytes`.
    pub fn name(self, bytes: u32) -> String {
        match self {
            Self::Float => format!("round_f{}_by", bytes * 8),
            Self::Bounded => "to_i32_bounded_by".to_owned(),
            Self::Capped => "to_i32_capped_by".to_owned(),
        }
    }
}

impl Gather {
    /// The op layer's method.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shuffle16 => "lookup16_8",
            Self::Shuffle256 => "lookup256_8",
            Self::Bits8 => "gather_8",
            Self::Bits16 => "gather_16",
            Self::Bits32 => "gather_32_unaligned",
            Self::LowHalf => "gather_64_low",
            Self::HighHalf => "gather_64_high",
        }
    }
}

impl Load {
    /// The op layer's method, for a result in lanes of `bytes`.
    pub fn name(self, bytes: u32) -> String {
        match self {
            Self::Plain => "load".to_owned(),
            Self::Widening(lane) => format!("load_{lane}_{}", bytes * 8),
            Self::F16 => "load_f16".to_owned(),
        }
    }
}
