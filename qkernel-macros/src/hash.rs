//! A hash map that is quick even unoptimised, as macros are built.
//!
//! Its keys come from the program being compiled, so it needs no defence against chosen ones.

use std::hash::{BuildHasherDefault, Hasher};

pub type HashMap<K, V> = std::collections::HashMap<K, V, BuildHasherDefault<Mixer>>;

/// 2^64 over the golden ratio: odd, and with no pattern in its bits.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Default)]
pub struct Mixer(u64);

/// Each is written out, since unoptimised code pays for every call.
macro_rules! mix {
    ($($method:ident: $integer:ty),*) => {$(
        fn $method(&mut self, word: $integer) {
            let product = (self.0 ^ word as u64) as u128 * MULTIPLIER as u128;
            self.0 = (product >> 64) as u64 ^ product as u64 ^ MULTIPLIER;
        }
    )*};
}

impl Hasher for Mixer {
    mix!(write_u8: u8, write_u32: u32, write_i32: i32, write_u64: u64);
    mix!(write_usize: usize, write_isize: isize);

    fn write_u128(&mut self, words: u128) {
        self.write_u64(words as u64);
        self.write_u64((words >> 64) as u64);
    }

    fn write(&mut self, mut bytes: &[u8]) {
        while let Some((word, rest)) = bytes.split_first_chunk() {
            self.write_u64(u64::from_le_bytes(*word));
            bytes = rest;
        }
        while let [byte, rest @ ..] = bytes {
            self.write_u8(*byte);
            bytes = rest;
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
