//! Splits and merges channels within each block of 16 bytes, or within each `SPAN` bytes.
//!
//! In every function here, the same block of each register holds, in order, the memory that the
//! same block of each channel comes from or goes to. Lanes have `BYTES` bytes.

use crate::simd::lanes::Lanes;
use crate::simd::unaligned;

/// The bytes within which most shuffle instructions work.
pub(crate) const BLOCK: usize = 16;

/// The bytes that a masked load names together, and that a permute among blocks moves together.
pub(crate) const WORD: usize = 4;

/// A constant for a register of any size, which takes the start of it.
pub(crate) type Table = [u8; 64];

/// Makes a [`Table`] from `$value`, a function of each `$byte`'s position.
macro_rules! table {
    (|$byte:ident| $value:expr) => {{
        let mut table = [0; 64];
        let mut $byte = 0;
        while $byte < table.len() {
            table[$byte] = $value as u8;
            $byte += 1;
        }
        table
    }};
}

/// The single instructions from which shuffles are built.
pub trait Blocks: Lanes {
    /// The start of a table.
    #[inline(always)]
    fn constant(self, table: &Table) -> Self::Reg {
        const { assert!(size_of::<Self::Reg>() <= size_of::<Table>()) };
        // SAFETY: the table is long enough, and any bytes make a register.
        unsafe { unaligned::read(table.as_ptr()) }
    }

    /// Byte `index` of the same block of `a`, or 0 for the index 0x80. Unspecified for any other
    /// index over 15.
    fn permute_bytes(self, a: Self::Reg, index: Self::Reg) -> Self::Reg;

    /// Byte `index` of the whole of `a`, where the indices move aligned words of four bytes.
    /// Unspecified for an index past the register's end.
    #[inline(always)]
    fn permute_words(self, a: Self::Reg, index: Self::Reg) -> Self::Reg {
        self.permute_bytes(a, index)
    }

    /// The last block of `a`, and then all but the last of `b`.
    #[inline(always)]
    fn shift_in_block(self, a: Self::Reg, _b: Self::Reg) -> Self::Reg {
        a
    }

    /// `a` where a constant mask of `BYTES`-byte lanes is set, else `b`.
    fn blend<const BYTES: usize>(self, mask: Self::Reg, a: Self::Reg, b: Self::Reg) -> Self::Reg;

    /// In each block, `a0 b0 a1 b1 ..`: of the low halves, then of the high ones.
    fn zip_blocks<const BYTES: usize>(self, a: Self::Reg, b: Self::Reg) -> [Self::Reg; 2];

    /// In each block, the even lanes of `a` and `b`, then the odd ones.
    #[inline(always)]
    fn unzip_blocks<const BYTES: usize>(self, a: Self::Reg, b: Self::Reg) -> [Self::Reg; 2] {
        let a = group::<Self, 2, BYTES>(self, a);
        let b = group::<Self, 2, BYTES>(self, b);
        self.zip_blocks::<8>(a, b)
    }
}

/// The indices that transpose each block, read as a matrix of lanes with so many `columns`.
const fn transposition(columns: usize, bytes: usize) -> Table {
    let rows = BLOCK.div_ceil(columns * bytes);
    table!(|byte| {
        let lane = byte % BLOCK / bytes;
        (lane % rows * columns + lane / rows) * bytes + byte % bytes
    })
}

/// Gathers each of `N` interleaved channels into `1 / N` of its block.
#[inline(always)]
pub(super) fn group<S: Blocks, const N: usize, const BYTES: usize>(s: S, a: S::Reg) -> S::Reg {
    if const { N * BYTES >= BLOCK } {
        return a;
    }
    s.permute_bytes(a, s.constant(const { &transposition(N, BYTES) }))
}

/// Two rounds of unzipping, on lanes that [`group`] has made at least a word wide.
#[inline(always)]
pub(super) fn split_4<S: Blocks, const BYTES: usize>(s: S, memory: [S::Reg; 4]) -> [S::Reg; 4] {
    let grouped = [
        group::<S, 4, BYTES>(s, memory[0]),
        group::<S, 4, BYTES>(s, memory[1]),
        group::<S, 4, BYTES>(s, memory[2]),
        group::<S, 4, BYTES>(s, memory[3]),
    ];
    match BYTES {
        8 => unzip_twice::<S, 8>(s, grouped),
        _ => unzip_twice::<S, 4>(s, grouped),
    }
}

#[inline(always)]
fn unzip_twice<S: Blocks, const BYTES: usize>(s: S, memory: [S::Reg; 4]) -> [S::Reg; 4] {
    let [ac_low, bd_low] = s.unzip_blocks::<BYTES>(memory[0], memory[1]);
    let [ac_high, bd_high] = s.unzip_blocks::<BYTES>(memory[2], memory[3]);
    let [a, c] = s.unzip_blocks::<BYTES>(ac_low, ac_high);
    let [b, d] = s.unzip_blocks::<BYTES>(bd_low, bd_high);
    [a, b, c, d]
}

/// Two rounds of zipping.
#[inline(always)]
pub(super) fn merge_4<S: Blocks, const BYTES: usize>(s: S, channels: [S::Reg; 4]) -> [S::Reg; 4] {
    let [ac_low, ac_high] = s.zip_blocks::<BYTES>(channels[0], channels[2]);
    let [bd_low, bd_high] = s.zip_blocks::<BYTES>(channels[1], channels[3]);
    let [first, second] = s.zip_blocks::<BYTES>(ac_low, bd_low);
    let [third, fourth] = s.zip_blocks::<BYTES>(ac_high, bd_high);
    [first, second, third, fourth]
}

/// The constants for three channels.
///
/// The count of lanes in a span is no multiple of three, so at each lane the three registers of
/// memory hold three different channels. Blends therefore collect a channel in one register
/// without moving a lane, and one permutation puts it in order.
struct Thirds<const BYTES: usize, const SPAN: usize>;

impl<const BYTES: usize, const SPAN: usize> Thirds<BYTES, SPAN> {
    const LANES: usize = SPAN.div_ceil(BYTES);
    /// Each mask has the lanes whose position leaves that remainder.
    const MASKS: [Table; 3] = [Self::mask(0), Self::mask(1), Self::mask(2)];
    /// For each channel, from the lanes that it has in memory to their order.
    const ORDER: [Table; 3] = [Self::order(0), Self::order(1), Self::order(2)];
    /// The reverse of `ORDER`.
    const SPREAD: [Table; 3] = [Self::spread(0), Self::spread(1), Self::spread(2)];

    const fn mask(remainder: usize) -> Table {
        table!(|byte| (byte % SPAN / BYTES % 3 == remainder) as u8 * u8::MAX)
    }

    const fn order(channel: usize) -> Table {
        table!(|byte| (byte / BYTES * 3 + channel) % Self::LANES * BYTES + byte % BYTES)
    }

    const fn spread(channel: usize) -> Table {
        // 3 * 43 is 1 more than 128, so this undoes a multiplication by 3.
        table!(|byte| {
            let lane = (byte / BYTES + 128 - channel) * 43 % Self::LANES;
            lane * BYTES + byte % BYTES
        })
    }

    /// The lanes in which a register of memory holds a channel.
    #[inline(always)]
    fn lanes_of<S: Blocks>(s: S, register: usize, channel: usize) -> S::Reg {
        s.constant(&(const { &Self::MASKS })[(channel + 2 * register * Self::LANES) % 3])
    }

    #[inline(always)]
    fn permute<S: Blocks>(s: S, a: S::Reg, indices: &Table) -> S::Reg {
        match SPAN {
            BLOCK => s.permute_bytes(a, s.constant(indices)),
            _ => s.permute_words(a, s.constant(indices)),
        }
    }

    #[inline(always)]
    fn channel<S: Blocks>(s: S, memory: [S::Reg; 3], channel: usize) -> S::Reg {
        let two = s.blend::<BYTES>(Self::lanes_of(s, 1, channel), memory[1], memory[0]);
        let all = s.blend::<BYTES>(Self::lanes_of(s, 2, channel), memory[2], two);
        Self::permute(s, all, &(const { &Self::ORDER })[channel])
    }

    #[inline(always)]
    fn register<S: Blocks>(s: S, spread: [S::Reg; 3], register: usize) -> S::Reg {
        let two = s.blend::<BYTES>(Self::lanes_of(s, register, 1), spread[1], spread[0]);
        s.blend::<BYTES>(Self::lanes_of(s, register, 2), spread[2], two)
    }
}

/// Six blends and three permutations. `SPAN` is a block, or for lanes of whole words a register.
#[inline(always)]
pub(super) fn split_3<S: Blocks, const BYTES: usize, const SPAN: usize>(
    s: S,
    memory: [S::Reg; 3],
) -> [S::Reg; 3] {
    [
        Thirds::<BYTES, SPAN>::channel(s, memory, 0),
        Thirds::<BYTES, SPAN>::channel(s, memory, 1),
        Thirds::<BYTES, SPAN>::channel(s, memory, 2),
    ]
}

/// The reverse of [`split_3`].
#[inline(always)]
pub(super) fn merge_3<S: Blocks, const BYTES: usize, const SPAN: usize>(
    s: S,
    channels: [S::Reg; 3],
) -> [S::Reg; 3] {
    let indices = const { &Thirds::<BYTES, SPAN>::SPREAD };
    let spread = [
        Thirds::<BYTES, SPAN>::permute(s, channels[0], &indices[0]),
        Thirds::<BYTES, SPAN>::permute(s, channels[1], &indices[1]),
        Thirds::<BYTES, SPAN>::permute(s, channels[2], &indices[2]),
    ];
    [
        Thirds::<BYTES, SPAN>::register(s, spread, 0),
        Thirds::<BYTES, SPAN>::register(s, spread, 1),
        Thirds::<BYTES, SPAN>::register(s, spread, 2),
    ]
}

/// The reverse of [`group`].
#[inline(always)]
#[allow(dead_code, reason = "only the widest back end needs it")]
pub(super) fn ungroup<S: Blocks, const N: usize, const BYTES: usize>(s: S, a: S::Reg) -> S::Reg {
    if const { N * BYTES >= BLOCK } {
        return a;
    }
    let indices = const { &transposition(BLOCK.div_ceil(N * BYTES), BYTES) };
    s.permute_bytes(a, s.constant(indices))
}
