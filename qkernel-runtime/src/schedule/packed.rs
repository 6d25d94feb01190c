//! Converts between 2- and 4-bit elements and a byte each.

use super::space::Stream;
use crate::simd::{Simd, VectorTask, dispatch};
use crate::{DType, Isa};

const SHORTEST_VECTOR: usize = 16;

/// A run of packed elements and the buffer of their bytes: unpacked if `UNPACK`, and else packed.
#[derive(Clone, Copy)]
struct Run<const UNPACK: bool> {
    base: *mut u8,
    offset: isize,
    len: usize,
    stride: isize,
    bits: u32,
    /// The highest bit of a signed element, else 0.
    sign: u8,
    buffer: *mut u8,
}

/// # Safety
/// The run must be readable in the stream from `offset`, and the buffer must have room for it.
pub(super) unsafe fn unpack(
    isa: Isa,
    stream: &Stream,
    offset: isize,
    run: (usize, isize),
    buffer: *mut u8,
) {
    Run::<true>::new(stream, offset, run, buffer).convert(isa);
}

/// # Safety
/// The run must be writable in the stream from `offset`, and the buffer must hold its elements.
pub(super) unsafe fn pack(
    isa: Isa,
    buffer: *mut u8,
    stream: &Stream,
    offset: isize,
    run: (usize, isize),
) {
    Run::<false>::new(stream, offset, run, buffer).convert(isa);
}

impl<const UNPACK: bool> Run<UNPACK> {
    fn new(stream: &Stream, offset: isize, (len, stride): (usize, isize), buffer: *mut u8) -> Self {
        let bits = stream.dtype.bits() as u32;
        let sign = if matches!(stream.dtype, DType::I4 | DType::I2) {
            1 << (bits - 1)
        } else {
            0
        };
        Self {
            base: stream.base,
            offset,
            len,
            stride,
            bits,
            sign,
            buffer,
        }
    }

    #[inline]
    fn convert(self, isa: Isa) {
        if self.stride == 1 && self.len >= SHORTEST_VECTOR {
            dispatch(isa, self)
        } else {
            self.run_scalar()
        }
    }

    /// The byte of the nth element, and the element's first bit in it.
    #[inline(always)]
    fn locate(self, index: usize) -> (*mut u8, u32) {
        let (position, log_per_byte) = (
            self.offset + index as isize * self.stride,
            if self.bits == 4 { 1 } else { 2 },
        );
        (
            self.base.wrapping_offset(position >> log_per_byte),
            (position as u32).wrapping_mul(self.bits) % 8,
        )
    }

    #[inline(always)]
    fn one_by_one(self, indices: core::ops::Range<usize>) {
        let mask = (1 << self.bits) - 1;
        for index in indices {
            let (byte, shift) = self.locate(index);
            // SAFETY: the element is in the run, and a packed operand's bytes are always initialised.
            unsafe {
                if UNPACK {
                    *self.buffer.add(index) =
                        ((*byte >> shift & mask) ^ self.sign).wrapping_sub(self.sign);
                } else {
                    *byte = *byte & !(mask << shift) | (*self.buffer.add(index) & mask) << shift;
                }
            }
        }
    }

    /// Converts `PER_BYTE` registers of bytes at a time, and returns how many elements that came to.
    #[inline(always)]
    fn in_vectors<S: Simd, const PER_BYTE: usize>(self, simd: S, first: usize) -> usize {
        let step = if UNPACK {
            S::BYTES
        } else {
            PER_BYTE * S::BYTES
        };
        let whole_bytes = (self.len - first) / PER_BYTE * PER_BYTE;
        if whole_bytes < step {
            return 0;
        }
        let (packed, bytes) = (self.locate(first).0, self.buffer.wrapping_add(first));
        crate::kernel::loops::for_each_step!(index in whole_bytes, step, {
            // SAFETY: these are whole bytes of the run, and their places in the buffer.
            unsafe {
                let (packed, bytes) = (packed.add(index / PER_BYTE), bytes.add(index));
                if UNPACK {
                    let sign = simd.splat_8(self.sign);
                    simd.store(bytes, simd.sub_8(simd.xor(spread::<S, PER_BYTE>(simd, packed), sign), sign));
                } else {
                    simd.store(packed, join::<S, PER_BYTE>(simd, bytes));
                }
            }
        });
        whole_bytes
    }
}

/// # Safety
/// `packed` must be readable for a register's count of elements.
#[inline(always)]
unsafe fn spread<S: Simd, const PER_BYTE: usize>(simd: S, packed: *const u8) -> S::Reg {
    if PER_BYTE == 2 {
        // SAFETY: the caller's.
        let pairs = unsafe { simd.load_u8_16(packed) };
        return simd.and(simd.or(pairs, simd.shl_16(pairs, 4)), simd.splat_8(0x0f));
    }
    // SAFETY: the caller's.
    let quads = unsafe { simd.load_u8_32(packed) };
    let pairs = simd.or(quads, simd.shl_32(quads, 12));
    simd.and(simd.or(pairs, simd.shl_32(pairs, 6)), simd.splat_8(0x03))
}

/// # Safety
/// `bytes` must be readable for `PER_BYTE` registers.
#[inline(always)]
unsafe fn join<S: Simd, const PER_BYTE: usize>(simd: S, bytes: *const u8) -> S::Reg {
    let bits = 8 / PER_BYTE as u32;
    let mut parts = [simd.splat_8(0); PER_BYTE];
    for (index, part) in parts.iter_mut().enumerate() {
        // SAFETY: the caller's.
        *part = simd.and(
            unsafe { simd.load(bytes.add(index * S::BYTES)) },
            simd.splat_8((1 << bits) - 1),
        );
    }
    let first = join_pairs(simd, parts[0], parts[1], bits);
    if PER_BYTE == 2 {
        first
    } else {
        join_pairs(
            simd,
            first,
            join_pairs(simd, parts[2], parts[3], bits),
            2 * bits,
        )
    }
}

/// Makes one byte of each two that hold `bits` each.
#[inline(always)]
fn join_pairs<S: Simd>(simd: S, a: S::Reg, b: S::Reg, bits: u32) -> S::Reg {
    simd.narrow_16(
        simd.or(a, simd.shr_u16(a, 8 - bits)),
        simd.or(b, simd.shr_u16(b, 8 - bits)),
    )
}

impl<const UNPACK: bool> VectorTask for Run<UNPACK> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let head = ((8 - self.locate(0).1) % 8 / self.bits) as usize;
        let head = head.min(self.len);
        self.one_by_one(0..head);
        let done = if self.bits == 4 {
            self.in_vectors::<S, 2>(simd, head)
        } else {
            self.in_vectors::<S, 4>(simd, head)
        };
        self.one_by_one(head + done..self.len);
    }

    fn run_scalar(self) {
        self.one_by_one(0..self.len);
    }
}
