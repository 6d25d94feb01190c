//! The order in which a function that was rolled up runs its pieces.

/// Numbers that generated code reads one after another, in little-endian bytes.
#[derive(Debug)]
pub struct Tape(&'static [u8]);

impl Tape {
    /// Starts at the first number.
    #[inline(always)]
    pub fn new(bytes: &'static [u8]) -> Self {
        Self(bytes)
    }

    /// Whether every number has been read.
    #[inline(always)]
    pub fn has_ended(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads the number of a piece, or a place in an array.
    #[inline(always)]
    pub fn index(&mut self) -> usize {
        u32::from_le_bytes(self.take()) as usize
    }

    /// Reads a constant.
    #[inline(always)]
    pub fn literal(&mut self) -> u64 {
        u64::from_le_bytes(self.take())
    }

    #[inline(always)]
    fn take<const BYTES: usize>(&mut self) -> [u8; BYTES] {
        let Some((number, rest)) = self.0.split_first_chunk() else {
            panic!("the tape has all that its pieces read")
        };
        self.0 = rest;
        *number
    }
}
