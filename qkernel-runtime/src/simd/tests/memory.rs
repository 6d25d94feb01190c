//! Loads, stores, tables, and the way in from `dispatch`.

use core::array;
use std::vec::Vec;

use half::f16;

use super::harness::{Subject, block, compare, registers, write};
use super::samples::{operands, random_words};
use crate::Isa;
use crate::simd::{Backend, Lanes, Simd, Single, VectorTask, dispatch};

#[test]
fn loads() {
    fn test<S: Backend>(s: S) {
        macro_rules! loads {
            ($($load:ident $from:ty => $to:ty),*) => {$(
                compare::<$from, $to>(
                    [S::ISA.name(), stringify!($load)],
                    &operands(),
                    &|input, output| {
                        // Misaligned, and at the end of an allocation, where a sanitiser sees any
                        // overread.
                        let source = [&[0], &input[0][..S::BYTES / size_of::<$to>() * size_of::<$from>()]].concat();
                        // SAFETY: the bytes of one register's lanes follow the first.
                        s.vectorize(#[inline(always)] || write(s, [unsafe { s.$load(source[1..].as_ptr()) }], output))
                    },
                    &|[a, ..]| Some(a.into()),
                );
            )*};
        }
        loads!(load u8 => u8, load_u8_16 u8 => u16, load_i8_16 i8 => i16, load_u8_32 u8 => u32, load_i8_32 i8 => i32);
        loads!(load_u16_32 u16 => u32, load_i16_32 i16 => i32, load_f16 f16 => f32);
    }
    on_each_backend!(test);
}

#[test]
fn floats_are_stored_as_f16() {
    fn test<S: Backend>(s: S) {
        compare::<f32, f16>(
            [S::ISA.name(), "store_f16"],
            &operands(),
            &|input, output| {
                let [low, high] = registers(s, &input[0]);
                // SAFETY: a block has room for a register.
                s.vectorize(|| unsafe { s.store_f16(output.as_mut_ptr(), low, high) });
                S::BYTES
            },
            &|[value, ..]| Some(f16::from_f32(value)),
        );
    }
    on_each_backend!(test);
}

#[test]
fn stores_write_one_register() {
    #[repr(align(64))]
    struct Aligned([u8; 192]);

    fn test<S: Backend>(s: S) {
        let source = block(1..=64_u8);
        let [a] = registers(s, &source);
        for (offset, streaming) in (0..64)
            .map(|offset| (offset, false))
            .chain([0, 16, 32, 48].map(|at| (at, true)))
        {
            let mut memory = Aligned([0; 192]);
            let ptr = memory.0[offset..].as_mut_ptr();
            // SAFETY: a register fits after every offset, and streaming ones are multiples of 16.
            s.vectorize(|| unsafe {
                if streaming {
                    s.store_streaming(ptr, a)
                } else {
                    s.store(ptr, a)
                }
            });
            s.fence();
            s.prefetch(core::ptr::without_provenance(offset));
            let mut expected = [0; 192];
            expected[offset..][..S::BYTES].copy_from_slice(&source[..S::BYTES]);
            assert_eq!(memory.0, expected, "{} at {offset}", S::ISA);
        }
    }
    on_each_backend!(test);
}

#[test]
fn any_sees_every_byte() {
    fn test<S: Backend>(s: S) {
        for set in 0..=S::BYTES {
            let [mask] = registers(
                s,
                &block((0..64).map(|byte| if byte == set { u8::MAX } else { 0 })),
            );
            assert_eq!(
                s.vectorize(|| s.any(mask)),
                set < S::BYTES,
                "{} byte {set}",
                S::ISA
            );
        }
    }
    assert!(Single.any(u32::MAX) && !Single.any(0));
    on_each_backend!(test);
}

#[test]
fn lookup_of_words() {
    fn test<S: Subject>(s: S) {
        let mut random = random_words();
        let table: [u32; 16] = array::from_fn(|_| random() as u32);
        check! { s, operands::<u32>(), u32;
            map (index) s.lookup16_32(&table, s.and(index, s.splat_32(15))) => table[index as usize % 16];
            map (index) s.lookup16_32(&table, index) => table.get(index as usize).copied();
        }
        let floats: [f32; 8] = array::from_fn(|index| 1.0 + index as f32 / 9.0);
        check! { s, operands::<u32>(), f32;
            map (index) s.lookup8_f32(&floats, index) => floats[index as usize % 8];
        }
        let eighths: Vec<[i32; 3]> = (-126 * 8..128 * 8).map(|k| [k; 3]).collect();
        check! { s, eighths, f32;
            map (k) {
                let value = s.mul_f32(s.i32_to_f32(k), s.splat_32(0.125_f32.to_bits()));
                s.lookup8_scaled(&floats, k, value)
            } => libm::scalbnf(floats[k as usize % 8], k >> 3);
        }
    }
    test(Single);
    on_each_backend!(test);
}

#[test]
fn lookup_of_bytes_and_gather() {
    fn test<S: Backend>(s: S) {
        let bytes: [u8; 256] = array::from_fn(|index| (index * 167 + 13) as u8);
        let few: [u8; 16] = array::from_fn(|index| bytes[index]);
        check! { s, operands::<u8>(), u8;
            map (index) s.lookup256_8(&bytes, index) => bytes[usize::from(index)];
            map (index) s.lookup16_8(&few, index) => few.get(usize::from(index)).copied();
        }
        for len in [0, 1, 2, 300] {
            let table: Vec<u32> = (1..=len).map(|index| index * 1_000_003).collect();
            check! { s, operands::<u32>(), u32;
                map (index) s.gather_32(&table, index) => *table.get(index as usize).or(table.last()).unwrap_or(&0);
            }
        }
    }
    on_each_backend!(test);
}

/// The field at `offset` of an entry, by the definition.
fn field_of(table: &[u8], index: u32, stride: usize, offset: usize) -> u32 {
    let mut entries = table.chunks_exact(stride);
    let Some(entry) = entries.clone().nth(index as usize).or(entries.next_back()) else {
        return 0;
    };
    let bytes = entry[offset..].iter().take(4);
    bytes.rfold(0, |word, &byte| word << 8 | u32::from(byte))
}

#[test]
fn gathers_from_unaligned_tables_of_any_length() {
    fn test<S: Backend>(s: S) {
        let indices = (0..1100).chain([1 << 29, 1 << 31, u32::MAX]);
        let indices: Vec<[u32; 3]> = indices.map(|index| [index; 3]).collect();
        let mut random = random_words();
        // Around each length at which a back end changes its method or takes another register.
        let limits = [4, 8, 32, 64, 128, 256, 512, 768, 1024];
        for len in limits.into_iter().flat_map(|limit| limit - 4..=limit + 4) {
            // At the end of an allocation, where a sanitiser sees any overread.
            let memory: Vec<u8> = (0..=len).map(|_| random() as u8).collect();
            let table = &memory[1..];
            check! { s, indices, u32;
                map (index) s.gather_8(table, index) => field_of(table, index, 1, 0);
                map (index) s.gather_16(table, index) => field_of(table, index, 2, 0);
                map (index) s.gather_32_unaligned(table, index) => field_of(table, index, 4, 0);
                map (index) s.gather_64_low(table, index) => field_of(table, index, 8, 0);
                map (index) s.gather_64_high(table, index) => field_of(table, index, 8, 4);
            }
        }
    }
    on_each_backend!(test);
}

#[test]
fn dispatch_runs_only_supported_sets() {
    struct Width;

    impl VectorTask for Width {
        type Output = usize;

        fn run<S: Simd>(self, _: S) -> usize {
            8 * S::BYTES
        }

        fn run_scalar(self) -> usize {
            0
        }
    }

    use Isa::*;
    for (isa, bits) in [
        (Scalar, 0),
        (Sse4, 128),
        (Avx2, 256),
        (Avx512, 512),
        (Neon, 128),
        (Simd128, 128),
    ] {
        assert_eq!(
            dispatch(isa, Width),
            if isa.is_supported() { bits } else { 0 },
            "{isa}"
        );
    }
}
