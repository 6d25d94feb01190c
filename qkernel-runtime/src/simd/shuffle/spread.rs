//! Widens bytes straight to 32-bit lanes.
//!
//! A shuffle within blocks turns word `k` of each block into a block of result `k`. So the words
//! are first transposed, as a matrix of 4 rows, and the results are then in memory order.

use super::blocks::{BLOCK, Blocks, Table};

/// The four registers that a register's worth of bytes fills in 32-bit lanes.
pub type Quarters<R> = (R, R, R, R);

/// The index for which [`Blocks::permute_bytes`] gives zero.
const ZERO: usize = 0x80;

/// Extends each byte with zeros, within its block.
#[inline(always)]
pub(super) fn spread_u8<S: Blocks>(s: S, words: S::Reg) -> Quarters<S::Reg> {
    (
        s.permute_bytes(words, s.constant(const { &spreading(0) })),
        s.permute_bytes(words, s.constant(const { &spreading(1) })),
        s.permute_bytes(words, s.constant(const { &spreading(2) })),
        s.permute_bytes(words, s.constant(const { &spreading(3) })),
    )
}

/// Extends the bytes of `a` and `b` with zeros, to the halves of lanes in their block.
#[inline(always)]
pub(super) fn pair_u8<S: Blocks>(s: S, a: S::Reg, b: S::Reg) -> Quarters<S::Reg> {
    let [low, high] = s.zip_blocks::<1>(a, b);
    let zero = s.splat_32(0);
    let [first, second] = s.zip_blocks::<1>(low, zero);
    let [third, fourth] = s.zip_blocks::<1>(high, zero);
    (first, second, third, fourth)
}

#[inline(always)]
pub(super) fn transposed<S: Blocks>(s: S, a: S::Reg) -> S::Reg {
    if const { size_of::<S::Reg>() <= BLOCK } {
        return a;
    }
    let indices = const { &transposition(size_of::<S::Reg>() / BLOCK) };
    s.permute_words(a, s.constant(indices))
}

const fn transposition(blocks: usize) -> Table {
    table!(|byte| (byte % BLOCK / 4 * blocks + byte / BLOCK) * 4 + byte % 4)
}

/// The indices that extend the bytes of one word of each block.
const fn spreading(word: usize) -> Table {
    table!(|byte| match byte % 4 {
        0 => word * 4 + byte % BLOCK / 4,
        _ => ZERO,
    })
}
