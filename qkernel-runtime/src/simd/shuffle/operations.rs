//! The shuffles that loops call. The defaults are for registers of one block.

use super::blocks::{self, BLOCK, Blocks};
use super::spread::{self, Quarters};
use crate::simd::unaligned::read;

/// Shuffles of whole registers.
///
/// `N` is 2, 3, 4 or 6, and a lane has 1, 2, 4 or 8 `BYTES`. `PIECES` is 1, 2 or 4, and a piece has at
/// least 16 bytes. Other values compile, so that generic code can branch around them, but must
/// not be run.
pub trait Shuffle: Blocks {
    /// Whether the masked loads and stores leave alone the bytes that their masks do not name.
    /// If not, they ignore their masks.
    const HAS_MASKS: bool = false;

    /// Loads the bytes of a register that a mask of bytes names. The others are unspecified.
    ///
    /// # Safety
    /// Those bytes must be readable, or without [`Self::HAS_MASKS`] the whole register.
    #[inline(always)]
    unsafe fn load_masked(self, ptr: *const u8, _mask: Self::Reg) -> Self::Reg {
        // SAFETY: without masks, the caller lends the whole register.
        unsafe { read(ptr) }
    }

    /// Loads the words of 4 bytes that a mask names whole. The others are unspecified.
    ///
    /// # Safety
    /// Those words must be readable.
    #[inline(always)]
    unsafe fn load_words(self, ptr: *const u8, mask: Self::Reg) -> Self::Reg {
        let mut register = mask;
        let words = (&raw mut register).cast::<u32>();
        for index in 0..size_of::<Self::Reg>() / size_of::<u32>() {
            // SAFETY: the word is within the register, and is read only if the mask names it.
            unsafe {
                if words.add(index).read() != 0 {
                    words
                        .add(index)
                        .write(ptr.cast::<u32>().add(index).read_unaligned());
                }
            }
        }
        register
    }

    /// As `load_masked`, but of one block, which is repeated in each block of the register.
    ///
    /// # Safety
    /// The named bytes must be readable, or without [`Self::HAS_MASKS`] the whole block.
    #[inline(always)]
    unsafe fn load_block_masked(self, ptr: *const u8, _mask: Self::Reg) -> Self::Reg {
        // SAFETY: without masks, the caller lends the whole block, which is the register.
        unsafe { read(ptr) }
    }

    /// Stores the bytes of a register that a mask of bytes names.
    ///
    /// # Safety
    /// Those bytes must be writable, or without [`Self::HAS_MASKS`] the whole register.
    #[inline(always)]
    unsafe fn store_masked(self, ptr: *mut u8, a: Self::Reg, _mask: Self::Reg) {
        // SAFETY: without masks, the caller lends the whole register.
        unsafe { ptr.cast::<Self::Reg>().write_unaligned(a) }
    }

    /// Loads `N` registers' worth of interleaved lanes, and gives a register for each channel.
    ///
    /// # Safety
    /// `ptr` must be valid for reading `N` registers, at any alignment.
    #[inline(always)]
    unsafe fn load_interleaved<const N: usize, const BYTES: usize>(
        self,
        ptr: *const u8,
    ) -> [Self::Reg; N] {
        // SAFETY: each arm reads the `N` registers that the caller lends.
        unsafe {
            if const { N == 6 } {
                return same_length(load_6::<Self, BYTES>(self, ptr));
            }
            match N {
                2 => same_length(self.load_2::<BYTES>(ptr)),
                3 => same_length(self.load_3::<BYTES>(ptr)),
                4 => same_length(self.load_4::<BYTES>(ptr)),
                _ => unreachable!(),
            }
        }
    }

    /// Interleaves the lanes of `N` channels, and gives the registers to store, in memory order.
    #[inline(always)]
    fn interleave<const N: usize, const BYTES: usize>(
        self,
        channels: [Self::Reg; N],
    ) -> [Self::Reg; N] {
        if const { N == 6 } {
            return same_length(interleave_6::<Self, BYTES>(self, same_length(channels)));
        }
        match N {
            2 => same_length(self.interleave_2::<BYTES>(same_length(channels))),
            3 => same_length(self.interleave_3::<BYTES>(same_length(channels))),
            4 => same_length(self.interleave_4::<BYTES>(same_length(channels))),
            _ => unreachable!(),
        }
    }

    /// Widens `u8` to 32-bit lanes.
    #[inline(always)]
    fn spread_u8(self, a: Self::Reg) -> Quarters<Self::Reg> {
        self.spread_blocks_u8(spread::transposed(self, a))
    }

    /// As [`spread_u8`](Self::spread_u8), but each byte stays in its block.
    #[inline(always)]
    fn spread_blocks_u8(self, a: Self::Reg) -> Quarters<Self::Reg> {
        spread::spread_u8(self, a)
    }

    /// Widens `u8` to 32-bit lanes that hold `a | b << 16`.
    #[inline(always)]
    fn pair_u8(self, a: Self::Reg, b: Self::Reg) -> Quarters<Self::Reg> {
        self.pair_blocks_u8(spread::transposed(self, a), spread::transposed(self, b))
    }

    /// As [`pair_u8`](Self::pair_u8), but each byte stays in its block.
    #[inline(always)]
    fn pair_blocks_u8(self, a: Self::Reg, b: Self::Reg) -> Quarters<Self::Reg> {
        spread::pair_u8(self, a, b)
    }

    /// Loads each of a register's equal pieces from its own address.
    ///
    /// # Safety
    /// Each pointer must be valid for reading a piece, at any alignment.
    #[inline(always)]
    unsafe fn load_pieces<const PIECES: usize>(self, ptrs: [*const u8; PIECES]) -> Self::Reg {
        assert!(PIECES == 1);
        // SAFETY: the one piece that the caller lends is the register.
        unsafe { read(ptrs[0]) }
    }

    /// Stores each of a register's equal pieces at its own address, the first piece first.
    ///
    /// # Safety
    /// Each pointer must be valid for writing a piece, at any alignment.
    #[inline(always)]
    unsafe fn store_pieces<const PIECES: usize>(self, ptrs: [*mut u8; PIECES], a: Self::Reg) {
        assert!(PIECES == 1);
        // SAFETY: the one piece that the caller lends is the register.
        unsafe { ptrs[0].cast::<Self::Reg>().write_unaligned(a) }
    }

    /// The register whose piece `i` is piece `i` of `regs[i]`.
    #[inline(always)]
    fn join_pieces<const PIECES: usize>(self, regs: [Self::Reg; PIECES]) -> Self::Reg {
        regs[0]
    }

    /// `load_interleaved` of two channels.
    ///
    /// # Safety
    /// `ptr` must be valid for reading two registers.
    #[inline(always)]
    unsafe fn load_2<const BYTES: usize>(self, ptr: *const u8) -> [Self::Reg; 2] {
        // SAFETY: the caller lends two registers.
        let [low, high] = unsafe { read(ptr) };
        self.unzip_blocks::<BYTES>(low, high)
    }

    /// `load_interleaved` of three channels.
    ///
    /// # Safety
    /// `ptr` must be valid for reading three registers.
    #[inline(always)]
    unsafe fn load_3<const BYTES: usize>(self, ptr: *const u8) -> [Self::Reg; 3] {
        // SAFETY: the caller lends three registers.
        blocks::split_3::<Self, BYTES, BLOCK>(self, unsafe { read(ptr) })
    }

    /// `load_interleaved` of four channels.
    ///
    /// # Safety
    /// `ptr` must be valid for reading four registers.
    #[inline(always)]
    unsafe fn load_4<const BYTES: usize>(self, ptr: *const u8) -> [Self::Reg; 4] {
        // SAFETY: the caller lends four registers.
        blocks::split_4::<Self, BYTES>(self, unsafe { read(ptr) })
    }

    /// `interleave` of two channels.
    #[inline(always)]
    fn interleave_2<const BYTES: usize>(self, [a, b]: [Self::Reg; 2]) -> [Self::Reg; 2] {
        self.zip_blocks::<BYTES>(a, b)
    }

    /// `interleave` of three channels.
    #[inline(always)]
    fn interleave_3<const BYTES: usize>(self, channels: [Self::Reg; 3]) -> [Self::Reg; 3] {
        blocks::merge_3::<Self, BYTES, BLOCK>(self, channels)
    }

    /// `interleave` of four channels.
    #[inline(always)]
    fn interleave_4<const BYTES: usize>(self, channels: [Self::Reg; 4]) -> [Self::Reg; 4] {
        blocks::merge_4::<Self, BYTES>(self, channels)
    }
}

/// The even lanes of six interleaved channels are three interleaved channels, and so are the odd.
///
/// # Safety
/// `ptr` must be valid for reading six registers.
#[inline(always)]
unsafe fn load_6<S: Shuffle, const BYTES: usize>(s: S, ptr: *const u8) -> [S::Reg; 6] {
    let pair = 2 * size_of::<S::Reg>();
    // SAFETY: these are the three pairs of registers that the caller lends, and then two arrays of
    // three registers.
    unsafe {
        let first = s.load_2::<BYTES>(ptr);
        let second = s.load_2::<BYTES>(ptr.add(pair));
        let third = s.load_2::<BYTES>(ptr.add(2 * pair));
        let even = [first[0], second[0], third[0]];
        let odd = [first[1], second[1], third[1]];
        let [a, c, e] = s.load_3::<BYTES>(even.as_ptr().cast());
        let [b, d, f] = s.load_3::<BYTES>(odd.as_ptr().cast());
        [a, b, c, d, e, f]
    }
}

/// The reverse of [`load_6`].
#[inline(always)]
fn interleave_6<S: Shuffle, const BYTES: usize>(s: S, channels: [S::Reg; 6]) -> [S::Reg; 6] {
    let [a, b, c, d, e, f] = channels;
    let even = s.interleave_3::<BYTES>([a, c, e]);
    let odd = s.interleave_3::<BYTES>([b, d, f]);
    let [first, second] = s.interleave_2::<BYTES>([even[0], odd[0]]);
    let [third, fourth] = s.interleave_2::<BYTES>([even[1], odd[1]]);
    let [fifth, sixth] = s.interleave_2::<BYTES>([even[2], odd[2]]);
    [first, second, third, fourth, fifth, sixth]
}

/// Restates the length of an array, in a branch where the two are equal.
#[inline(always)]
fn same_length<T: Copy, const FROM: usize, const TO: usize>(array: [T; FROM]) -> [T; TO] {
    assert!(FROM == TO);
    // SAFETY: the two types are the same.
    unsafe { *(&raw const array).cast() }
}
