//! The shuffles, on every back end that the CPU has, against their definitions.

use core::hint::black_box;

use crate::isa::Isa;
use crate::simd::{Simd, VectorTask, dispatch};

/// Six of the widest registers, from an odd address. Bytes repeat only at a prime distance.
fn distinct_bytes() -> [u8; 385] {
    black_box(core::array::from_fn(|index| (index % 251) as u8))
}

#[inline(always)]
fn bytes_of<S: Simd, const N: usize>(s: S, registers: [S::Reg; N]) -> [u8; 384] {
    let mut bytes = [0; 384];
    for (chunk, register) in bytes.chunks_mut(S::BYTES).zip(registers) {
        // SAFETY: the chunk is as long as a register.
        unsafe { s.store(chunk.as_mut_ptr(), register) };
    }
    bytes
}

#[inline(always)]
fn check_channels<S: Simd, const N: usize, const BYTES: usize>(s: S) {
    let memory = &distinct_bytes()[1..=N * S::BYTES];
    // SAFETY: `memory` holds `N` registers.
    let channels = unsafe { s.load_interleaved::<N, BYTES>(memory.as_ptr()) };
    let planar = bytes_of(s, channels);
    for (index, lane) in memory.chunks(BYTES).enumerate() {
        let start = index % N * S::BYTES + index / N * BYTES;
        assert_eq!(&planar[start..][..BYTES], lane, "{N} of {BYTES} bytes");
    }
    let merged = bytes_of(s, s.interleave::<N, BYTES>(black_box(channels)));
    assert_eq!(&merged[..memory.len()], memory, "{N} of {BYTES} bytes");
}

#[inline(always)]
fn check_each_size<S: Simd, const N: usize>(s: S) {
    check_channels::<S, N, 1>(s);
    check_channels::<S, N, 2>(s);
    check_channels::<S, N, 4>(s);
    check_channels::<S, N, 8>(s);
}

#[inline(always)]
fn check_pieces<S: Simd, const PIECES: usize>(s: S) {
    let size = S::BYTES / PIECES;
    if size < 16 {
        return;
    }
    let memory = distinct_bytes();
    let starts: [usize; PIECES] = core::array::from_fn(|piece| 190 - 61 * piece);
    let sources = starts.map(|start| memory[start..].as_ptr());
    // SAFETY: a whole register follows each start.
    let loaded = unsafe { s.load_pieces(sources) };
    let mut whole = [loaded; PIECES];
    for (register, source) in whole.iter_mut().zip(sources) {
        // SAFETY: a whole register follows each start.
        *register = unsafe { s.load(source) };
    }
    let mut stored = [0; 257];
    let base = stored.as_mut_ptr();
    // SAFETY: a whole register follows each start.
    unsafe { s.store_pieces(starts.map(|start| base.wrapping_add(start)), loaded) };

    let joined = bytes_of(s, [s.join_pieces(whole)]);
    let loaded = bytes_of(s, [loaded]);
    let mut expected = [0; 257];
    for (piece, start) in starts.into_iter().enumerate() {
        let offset = piece * size;
        assert_eq!(loaded[offset..][..size], memory[start..][..size]);
        assert_eq!(joined[offset..][..size], memory[start + offset..][..size]);
        expected[start..][..size].copy_from_slice(&memory[start..][..size]);
    }
    assert_eq!(stored, expected);
}

#[inline(always)]
fn check_shifting_in<S: Simd>(s: S) {
    let memory = distinct_bytes();
    // SAFETY: the memory holds two registers.
    let [a, b] = [0, S::BYTES].map(|start| unsafe { s.load(memory[start..].as_ptr()) });
    let shifted = bytes_of(s, [s.shift_in_block(a, b)]);
    assert_eq!(shifted[..S::BYTES], memory[S::BYTES - 16..][..S::BYTES]);
}

#[inline(always)]
fn check_loading_words<S: Simd>(s: S) {
    let memory = distinct_bytes();
    for len in (4..=S::BYTES).step_by(4) {
        let mask: [u8; 64] = core::array::from_fn(|byte| if byte < len { u8::MAX } else { 0 });
        let words = &memory[memory.len() - len..];
        // SAFETY: the mask fills a register, and names only these words.
        let loaded = unsafe { s.load_words(words.as_ptr(), s.load(mask.as_ptr())) };
        assert_eq!(&bytes_of(s, [loaded])[..len], words);
    }
}

struct CheckAll;

impl VectorTask for CheckAll {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        check_each_size::<S, 2>(s);
        check_each_size::<S, 3>(s);
        check_each_size::<S, 4>(s);
        check_each_size::<S, 6>(s);
        check_pieces::<S, 1>(s);
        check_pieces::<S, 2>(s);
        check_pieces::<S, 4>(s);
        check_shifting_in(s);
        check_loading_words(s);
    }

    fn run_scalar(self) {}
}

#[test]
fn lanes_and_pieces_go_where_they_are_said_to() {
    for isa in Isa::available().unwrap() {
        dispatch(isa, CheckAll);
    }
}
