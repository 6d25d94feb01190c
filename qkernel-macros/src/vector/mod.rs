//! Vector code: the optimised IR as calls to the runtime's op layer, on lanes of chosen widths.
//!
//! One step of a loop handles the same number of elements in every instruction, so a value in wider lanes takes
//! more registers.

mod convert;
mod float;
mod hoist;
mod integer;
mod lookup;
mod resize;
mod select;
mod widths;

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

pub use hoist::{Schedule, schedule};
pub use select::{TooWide, select};

use crate::ir::{Function, Level, Origin};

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
    /// Reads an input with the op layer's `method`.
    Load {
        input: usize,
        method: String,
    },
    Param(usize),
    Outer {
        index: usize,
        is_float: bool,
    },
    Splat(u64),
    /// A method of the op layer.
    Call(String),
    /// A shift by a constant.
    Shift(String, u32),
    /// A look-up in a table of `bits`-wide entries.
    Table {
        method: &'static str,
        bits: u32,
        entries: Rc<[u32]>,
    },
    Math(&'static Function),
    /// Passes a fixed-point value through, and puts the step in doubt if a fraction is below the second argument.
    Doubt,
    /// A closure from two lanes' bits to one's.
    PerLane {
        closure: String,
        reason: String,
    },
}

/// Instructions in order, each once.
#[derive(Default)]
pub struct Listing {
    pub instructions: Vec<Instruction>,
    known: HashMap<Instruction, Value>,
}

impl Listing {
    fn push(&mut self, kind: Kind, args: &[Value], bytes: u32) -> Value {
        let instruction = Instruction {
            kind,
            args: args.to_vec(),
            bytes,
        };
        *self
            .known
            .entry(instruction)
            .or_insert_with_key(|instruction| {
                self.instructions.push(instruction.clone());
                self.instructions.len() - 1
            })
    }

    fn bytes(&self, value: Value) -> u32 {
        self.instructions[value].bytes
    }

    /// A method whose result is as wide as its arguments.
    fn call(&mut self, method: impl Into<String>, args: &[Value]) -> Value {
        self.resizing(method, args, self.bytes(args[0]))
    }

    fn resizing(&mut self, method: impl Into<String>, args: &[Value], bytes: u32) -> Value {
        self.push(Kind::Call(method.into()), args, bytes)
    }

    /// A method that is named by its lanes' width, as `add_16` is.
    fn sized(&mut self, method: &str, args: &[Value]) -> Value {
        self.call(format!("{method}_{}", self.bytes(args[0]) * 8), args)
    }

    /// A float method, as `add_f32` is.
    fn float(&mut self, method: &str, args: &[Value]) -> Value {
        self.call(format!("{method}_f{}", self.bytes(args[0]) * 8), args)
    }

    fn shift(&mut self, method: String, value: Value, count: u32) -> Value {
        if count == 0 {
            value
        } else {
            self.push(Kind::Shift(method, count), &[value], self.bytes(value))
        }
    }

    fn splat(&mut self, bits: u64, bytes: u32) -> Value {
        self.push(
            Kind::Splat(bits & (u64::MAX >> (64 - bytes * 8))),
            &[],
            bytes,
        )
    }

    fn splat_float(&mut self, value: f64, bytes: u32) -> Value {
        self.splat(
            if bytes == 4 {
                (value as f32).to_bits().into()
            } else {
                value.to_bits()
            },
            bytes,
        )
    }
}

impl Kind {
    fn read(origin: Origin, level: Level, is_float: bool) -> Self {
        match origin {
            Origin::Port { port: input, .. } if level == Level::Element => Self::Load {
                input,
                method: "load".to_owned(),
            },
            Origin::Port { port, .. } => Self::Param(port),
            Origin::GroupIndex | Origin::GroupLen => unreachable!("a loop knows no groups"),
            Origin::Outer(index) => Self::Outer { index, is_float },
        }
    }

    /// Roughly how many simple instructions one register's worth takes.
    fn cost(&self) -> u32 {
        match self {
            Self::Param(_) | Self::Outer { .. } | Self::Splat(_) => 0,
            Self::Call(method) if method.starts_with("div") || method.starts_with("sqrt") => 8,
            Self::Call(method) if method == "f32_to_i32_bounded" => 3,
            Self::Table {
                method: "lookup16_8" | "lookup16_32",
                ..
            } => 2,
            Self::Table { .. } => 24,
            Self::Math(function) => function.cost,
            Self::PerLane { .. } => 200,
            Self::Load { .. } | Self::Doubt | Self::Call(_) | Self::Shift(..) => 1,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load { input, method } => write!(f, "{method} input {input}"),
            Self::Param(index) => write!(f, "param {index}"),
            Self::Outer { index, .. } => write!(f, "outer {index}"),
            Self::Splat(bits) => write!(f, "{bits:#x}"),
            Self::Call(method) => f.write_str(method),
            Self::Shift(method, count) => write!(f, "{method}<{count}>"),
            Self::Table {
                method, entries, ..
            } => write!(f, "{method}<table of {}>", entries.len()),
            Self::Math(function) => write!(f, "{}_f32", function.name),
            Self::Doubt => f.write_str("doubt_near_tie"),
            Self::PerLane { reason, .. } => write!(f, "<lane by lane: {reason}>"),
        }
    }
}
