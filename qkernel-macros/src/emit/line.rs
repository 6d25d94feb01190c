//! A statement with holes for its variables, so that it can be written out or rolled up.

use super::text::put;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable {
    pub value: usize,
    pub part: u32,
    pub ty: Storage,
}

/// The Rust types that variables have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Storage {
    Register,
    Bool,
    I64,
    I128,
    U128,
    F32,
    F64,
}

#[derive(Clone, Copy)]
pub enum Hole {
    Defines(Variable),
    Reads(Variable),
    /// A `u64`, which may differ between the rounds of a loop.
    Literal(u64),
}

#[derive(Default)]
pub struct Line {
    /// Rust, in which `$a` stands for the first hole, `$b` for the second, and so on.
    pub template: String,
    pub holes: Vec<Hole>,
    /// Roughly how many simple statements would take as long to compile.
    pub weight: u32,
}

impl Line {
    /// Adds a hole, and returns what stands for it in the template.
    pub fn hole(&mut self, hole: Hole) -> String {
        let letter = char::from(b'a' + self.holes.len() as u8);
        self.holes.push(hole);
        format!("${letter}")
    }

    /// Writes the statement, with each hole as `fill` writes it.
    pub fn write(&self, text: &mut String, mut fill: impl FnMut(&mut String, Hole)) {
        let mut rest = self.template.as_str();
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            fill(text, self.holes[usize::from(after.as_bytes()[0] - b'a')]);
            rest = &after[1..];
        }
        text.push_str(rest);
    }
}

/// The lines as they are, one after another.
pub fn straight(lines: &[Line]) -> String {
    let mut text = String::new();
    for line in lines {
        line.write(&mut text, |text, hole| match hole {
            Hole::Defines(Variable { value, part, .. })
            | Hole::Reads(Variable { value, part, .. }) => put!(*text, "__v{value}_{part}"),
            Hole::Literal(literal) => put!(*text, "{literal:#x}_u64"),
        });
    }
    text
}

impl Storage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Register => "__S::Reg",
            Self::Bool => "bool",
            Self::I64 => "i64",
            Self::I128 => "i128",
            Self::U128 => "u128",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
}
