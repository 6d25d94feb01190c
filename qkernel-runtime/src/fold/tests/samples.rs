//! Terms to fold, described at run time so that one copy of each test serves every type.

use std::vec;
use std::vec::Vec;

use crate::fold::tile::{Terms, Tile};
use crate::isa::Isa;

/// Fills the bytes between rows and around results. As a term it would change most totals.
pub const GUARD: u8 = 0x7e;

/// The type of a term or a total, with the size of an integer in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Unsigned(usize),
    Signed(usize),
    F32,
    F64,
}

/// A term or a total. A `u128` stays below 2^127.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Value {
    Int(i128),
    F32(f32),
    F64(f64),
}

impl Value {
    pub fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// The bits, with one pattern for every NaN.
    pub fn bits(self) -> u128 {
        if self.is_nan() {
            u128::MAX
        } else {
            self.raw_bits()
        }
    }

    fn raw_bits(self) -> u128 {
        match self {
            Self::Int(value) => value as u128,
            Self::F32(value) => value.to_bits().into(),
            Self::F64(value) => value.to_bits().into(),
        }
    }
}

impl Type {
    pub fn bytes(self) -> usize {
        match self {
            Self::Unsigned(bytes) | Self::Signed(bytes) => bytes,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The value with these low bits.
    pub fn with_bits(self, bits: u128) -> Value {
        let spare = 128 - 8 * self.bytes();
        match self {
            Self::Unsigned(_) => Value::Int((bits << spare >> spare) as i128),
            Self::Signed(_) => Value::Int((bits << spare) as i128 >> spare),
            Self::F32 => Value::F32(f32::from_bits(bits as u32)),
            Self::F64 => Value::F64(f64::from_bits(bits as u64)),
        }
    }

    pub fn sign_bit(self) -> u128 {
        1 << (8 * self.bytes() - 1)
    }

    pub fn encode(self, values: &[Value]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for value in values {
            let mut piece = value.raw_bits().to_le_bytes();
            let piece = &mut piece[..self.bytes()];
            if cfg!(target_endian = "big") {
                piece.reverse();
            }
            bytes.extend_from_slice(piece);
        }
        bytes
    }

    pub fn decode(self, bytes: &[u8]) -> Vec<Value> {
        let append = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        let value = |piece: &[u8]| match cfg!(target_endian = "big") {
            true => self.with_bits(piece.iter().fold(0, append)),
            false => self.with_bits(piece.iter().rev().fold(0, append)),
        };
        bytes.chunks(self.bytes()).map(value).collect()
    }

    fn float(self, value: f64) -> Value {
        match self {
            Self::F32 => Value::F32(value as f32),
            _ => Value::F64(value),
        }
    }

    /// The values where folds go wrong. Related ones are next to each other.
    fn specials(self) -> Vec<Value> {
        let sign = self.sign_bit();
        let patterns = match self {
            Self::Unsigned(16) => vec![0, 1, sign - 1],
            Self::Unsigned(_) | Self::Signed(_) => vec![0, 1, sign - 1, sign, u128::MAX],
            Self::F32 | Self::F64 => {
                let infinity = self.float(f64::INFINITY).bits();
                let quiet = sign - 1;
                let signalling = infinity + 1;
                let one = self.float(1.0).bits();
                let zeros = [1, one, 0, sign, sign | one];
                let nans = [signalling, infinity, quiet, sign | signalling];
                [&zeros[..], &nans, &[sign | infinity]].concat()
            }
        };
        patterns.iter().map(|&bits| self.with_bits(bits)).collect()
    }
}

/// A source of terms, the same on every run.
pub struct Samples {
    state: u64,
    kind: Type,
    specials: Vec<Value>,
}

impl Samples {
    pub fn new(kind: Type) -> Self {
        Self {
            state: 0x9e37_79b9_7f4a_7c15,
            kind,
            specials: kind.specials(),
        }
    }

    fn word(&mut self) -> u64 {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        self.state
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.word() >> 16) as usize % limit
    }

    /// Any integer, or a float among others whose sum depends on the order.
    fn ordinary(&mut self) -> Value {
        let word = self.word();
        match self.kind {
            Type::F32 | Type::F64 => {
                let divisor = 3 << self.below(12);
                self.kind.float(word as i64 as f64 / 1e17 / divisor as f64)
            }
            _ => {
                let high = u128::from(self.word() >> 1) << 64;
                self.kind.with_bits(high | u128::from(word))
            }
        }
    }

    /// Ordinary terms, or if `has_specials` perhaps a few neighbouring special values, alone or
    /// among them.
    pub fn line(&mut self, length: usize, has_specials: bool) -> Vec<Value> {
        let first = self.below(self.specials.len());
        let count = 1 + self.below(3);
        let share = if has_specials { self.below(4) } else { 0 };
        let mut term = || match share {
            0 => self.ordinary(),
            1 if self.below(8) > 0 => self.ordinary(),
            _ => {
                let index = first + self.below(count);
                self.specials[index % self.specials.len()]
            }
        };
        (0..length).map(|_| term()).collect()
    }
}

/// How the rows of a tile lie in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    Adjacent,
    Apart,
    Backward,
    /// Every row is the first, which must equal the others.
    Repeated,
}

/// Lines in memory, at an odd address and at the very end of their allocation.
pub struct Memory {
    bytes: Vec<u8>,
    first: usize,
    pitch: isize,
    rows: usize,
    columns: usize,
}

impl Memory {
    /// Each line becomes a row if `is_across`, and else a column.
    pub fn new(kind: Type, lines: &[Vec<Value>], is_across: bool, spacing: Spacing) -> Self {
        let row_at = |index| lines.iter().map(|line| line[index]).collect();
        let mut rows: Vec<Vec<Value>> = match is_across {
            true => lines.to_vec(),
            false => (0..lines[0].len()).map(row_at).collect(),
        };
        let gap = if spacing == Spacing::Adjacent { 0 } else { 3 };
        let distance = rows[0].len() * kind.bytes() + gap;
        if spacing == Spacing::Backward {
            rows.reverse();
        }
        let mut bytes = vec![GUARD];
        for row in &rows {
            bytes.extend(kind.encode(row));
            bytes.extend(&[GUARD; 3][..gap]);
        }
        bytes.truncate(bytes.len() - gap);
        bytes.shrink_to_fit();
        let (first, pitch) = match spacing {
            Spacing::Adjacent | Spacing::Apart => (1, distance as isize),
            Spacing::Backward => (1 + (rows.len() - 1) * distance, -(distance as isize)),
            Spacing::Repeated => (1, 0),
        };
        Self {
            bytes,
            first,
            pitch,
            rows: rows.len(),
            columns: rows[0].len(),
        }
    }

    fn terms(&self) -> Terms {
        Terms {
            ptr: self.bytes.as_ptr().wrapping_add(self.first),
            pitch: self.pitch,
        }
    }

    pub fn tile(&self, factors: &Self) -> Tile {
        Tile {
            terms: self.terms(),
            factors: factors.terms(),
            rows: self.rows,
            columns: self.columns,
            // Either must give the same totals.
            is_large: (self.rows + self.columns) % 2 == 1,
        }
    }
}

/// Runs `update` on a copy of `values` at an odd address, checks its surroundings and returns it.
pub fn updated(kind: Type, values: &[Value], update: &dyn Fn(*mut u8)) -> Vec<Value> {
    const MARGIN: [u8; 65] = [GUARD; 65];
    let mut bytes = [&MARGIN[..], &kind.encode(values), &MARGIN].concat();
    update(bytes.as_mut_ptr().wrapping_add(MARGIN.len()));
    assert!(bytes.starts_with(&MARGIN) && bytes.ends_with(&MARGIN));
    kind.decode(&bytes[MARGIN.len()..bytes.len() - MARGIN.len()])
}

/// Every instruction set that the CPU has.
pub fn instruction_sets() -> impl Iterator<Item = Isa> {
    use Isa::*;
    let all = [Scalar, Sse4, Avx2, Avx512, Neon, Simd128];
    all.into_iter().filter(|isa| isa.is_supported())
}

/// Counts of columns: all short ones, and those around each size of a loop's step.
pub fn widths() -> impl Iterator<Item = usize> {
    let around = [48, 64, 128, 256].into_iter();
    (1..=35).chain(around.flat_map(|width| width - 1..=width + 1))
}
