//! Lane types, and the edge and random values that they are tested on.

use core::fmt::Debug;
use std::vec::Vec;

use half::f16;

pub trait Lane: Copy + Debug {
    /// From the low bits.
    fn from_word(word: u64) -> Self;

    fn word(self) -> u64;

    fn edges() -> Vec<Self>;

    /// Whether it is the same result: the same bits, or NaN for NaN.
    fn same(self, other: Self) -> bool {
        self.word() == other.word()
    }
}

macro_rules! integer_lanes {
    ($($type:ty)*) => {$(
        impl Lane for $type {
            fn from_word(word: u64) -> Self {
                word as Self
            }

            fn word(self) -> u64 {
                self as u64
            }

            fn edges() -> Vec<Self> {
                integer_edges(Self::BITS).into_iter().map(Self::from_word).collect()
            }
        }
    )*};
}

integer_lanes!(i8 u8 i16 u16 i32 u32 i64 u64);

macro_rules! float_lanes {
    ($($type:ident $bits:ident $from_f64:expr;)*) => {$(
        impl Lane for $type {
            fn from_word(word: u64) -> Self {
                Self::from_bits(word as $bits)
            }

            fn word(self) -> u64 {
                self.to_bits().into()
            }

            fn edges() -> Vec<Self> {
                // The neighbours of zero are a denormal and a quiet NaN. Those of infinity are
                // `MAX` and the least signalling NaN, and the greatest is just below `NAN`.
                let centres = FLOAT_EDGES.map($from_f64).into_iter().chain([Self::MIN_POSITIVE, Self::INFINITY, Self::NAN]);
                let words = centres.flat_map(|x| neighbours(x.word()));
                words.map(Self::from_word).flat_map(|x| [x, -x]).collect()
            }

            fn same(self, other: Self) -> bool {
                self.word() == other.word() || self.is_nan() && other.is_nan()
            }
        }
    )*};
}

float_lanes! {
    f16 u16 f16::from_f64;
    f32 u32 |x| x as f32;
    f64 u64 |x| x;
}

const fn two_to(exponent: u32) -> f64 {
    (1_u128 << exponent) as f64
}

#[rustfmt::skip]
const FLOAT_EDGES: [f64; 18] = [
    0.0, 0.5, 1.0, 1.5, 2.5, 255.5, 65520.0, two_to(22) + 0.5, two_to(23), two_to(24) + 1.0, two_to(30), two_to(31),
    two_to(32), two_to(51) + 0.5, two_to(52), two_to(53), two_to(63), two_to(64),
];

pub fn neighbours(word: u64) -> [u64; 3] {
    [word.wrapping_sub(1), word, word.wrapping_add(1)]
}

fn integer_edges(bits: u32) -> Vec<u64> {
    if bits == 8 {
        return (0..256).collect();
    }
    let powers = [0, 7, 8, 14, 15, 16, 24, 31, 32, 53, 63]
        .into_iter()
        .filter(|&power| power < bits);
    powers
        .flat_map(|power| neighbours(1 << power))
        .flat_map(|x| [x, x.wrapping_neg()])
        .collect()
}

/// A fixed sequence of well-mixed words.
pub fn random_words() -> impl FnMut() -> u64 {
    let mut state = 1_u128;
    move || {
        state = state
            .wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835)
            .wrapping_add(1);
        (state >> 64) as u64
    }
}

/// Operands: every pair of edge values, random bits, and random values of every length.
pub fn operands<T: Lane>() -> Vec<[T; 3]> {
    let edges = T::edges();
    let mut random = random_words();
    let mut cases = Vec::new();
    for &a in &edges {
        cases.extend(
            edges
                .iter()
                .map(|&b| [a, b, edges[random() as usize % edges.len()]]),
        );
    }
    for _ in 0..2048 {
        cases.push([(); 3].map(|()| T::from_word(random())));
        cases.push([(); 3].map(|()| T::from_word((random() as i64 >> (random() % 64)) as u64)));
        // Keeping the top bits of an edge gives floats of moderate size.
        let spread = u64::MAX >> (70 - 8 * size_of::<T>());
        cases.push([(); 3].map(|()| {
            T::from_word(edges[random() as usize % edges.len()].word() ^ random() & spread)
        }));
    }
    cases
}
