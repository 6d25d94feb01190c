//! Widens narrow dtypes to `i32` or `f32`, which loses nothing. Loops take their params so.

use super::registers::{Kernel, Steps, up_to_512, widest};
use crate::dtype::{DType, minifloat};
use crate::isa::Isa;
use crate::simd::{BLOCK, Simd};

/// The value of each code of a float of at most 8 bits, as the high half of an `f32`.
type Values = [u16; 256];

const fn tabulate(dtype: DType) -> Values {
    let mut values = [0; 256];
    let mut code = 0;
    while code < values.len() {
        values[code] = (minifloat::decode(dtype, code as u16).to_bits() >> 16) as u16;
        code += 1;
    }
    values
}

const fn has_table(dtype: DType) -> bool {
    dtype.is_float() && dtype.bits() <= 8
}

/// For each dtype, how many before it have a table. The last entry counts them all.
const TABLES_BEFORE: [u8; DType::ALL.len() + 1] = {
    let mut counts = [0; DType::ALL.len() + 1];
    let mut index = 0;
    while index < DType::ALL.len() {
        counts[index + 1] = counts[index] + has_table(DType::ALL[index]) as u8;
        index += 1;
    }
    counts
};

static TABLES: [Values; TABLES_BEFORE[DType::ALL.len()] as usize] = {
    let mut tables = [[0; _]; _];
    let mut index = 0;
    while index < DType::ALL.len() {
        if has_table(DType::ALL[index]) {
            tables[TABLES_BEFORE[index] as usize] = tabulate(DType::ALL[index]);
        }
        index += 1;
    }
    tables
};

/// The table of a float of at most 8 bits.
#[inline(always)]
fn values(dtype: DType) -> &'static Values {
    &TABLES[usize::from(TABLES_BEFORE[dtype as usize])]
}

/// The bits of one element, widened if it has under 32. A value of 32 bits fills both halves, so
/// that the first four bytes hold it in either byte order.
///
/// # Safety
/// `ptr` must be readable for the element. If that is packed, `phase` says which of its byte it is.
#[inline(always)]
pub(crate) unsafe fn widen_one(dtype: DType, ptr: *const u8, phase: u8) -> u64 {
    // SAFETY: each arm reads the bytes of one element.
    let wide = unsafe {
        match dtype {
            DType::U64 | DType::I64 | DType::F64 => return ptr.cast::<u64>().read_unaligned(),
            DType::U32 | DType::I32 | DType::F32 => ptr.cast::<u32>().read_unaligned(),
            DType::U8 => ptr.read().into(),
            DType::I8 => ptr.read() as i8 as u32,
            _ => widen_narrow(dtype, ptr, phase),
        }
    };
    u64::from(wide) << 32 | u64::from(wide)
}

/// [`widen_one`] for the dtypes that are too rare to inline.
///
/// # Safety
/// As for that, with a dtype of under 32 bits.
unsafe fn widen_narrow(dtype: DType, ptr: *const u8, phase: u8) -> u32 {
    let bits = dtype.bits() as u32;
    // SAFETY: each arm reads the bytes of one element.
    let code: u32 = unsafe {
        match bits {
            16 => ptr.cast::<u16>().read_unaligned().into(),
            _ => u32::from(ptr.read()) >> (u32::from(phase) * bits) & ((1 << bits) - 1),
        }
    };
    match dtype {
        DType::U16 | DType::U8 | DType::U4 | DType::U2 => code,
        DType::I16 | DType::I8 | DType::I4 | DType::I2 => {
            ((code << (32 - bits)) as i32 >> (32 - bits)) as u32
        }
        DType::Bool => u32::from(code != 0),
        DType::F16 => minifloat::decode(DType::F16, code as u16).to_bits(),
        DType::Bf16 => code << 16,
        _ => u32::from(values(dtype)[code as usize % 256]) << 16,
    }
}

/// Widens adjacent elements of under 32 bits. Packed ones have a byte each, as `unpack` gives them.
///
/// # Safety
/// `from` must be readable for `count` elements, and `to` writable for as many of four bytes, at
/// any alignment and with no overlap.
pub(crate) unsafe fn widen(isa: Isa, dtype: DType, from: *const u8, to: *mut u8, count: usize) {
    let dtype = match dtype {
        DType::U4 | DType::U2 => DType::U8,
        DType::I4 | DType::I2 => DType::I8,
        _ => dtype,
    };
    let register = widest(isa).min(4 * count);
    let wide = to.cast::<u32>();
    // SAFETY: each loop covers the caller's elements, which fill a register of the kernel.
    unsafe {
        if has_table(dtype) && dtype != DType::F8E8M0 {
            let values = values(dtype);
            for index in 0..count {
                let value = values[usize::from(from.add(index).read())];
                wide.add(index).write_unaligned(u32::from(value) << 16);
            }
        } else if register >= BLOCK {
            let job = Widen {
                dtype,
                from,
                to,
                count,
            };
            up_to_512::<Widen, Widen>(register)(&job);
        } else {
            for index in 0..count {
                let value = widen_narrow(dtype, from.add(index * dtype.bits() / 8), 0);
                wide.add(index).write_unaligned(value);
            }
        }
    }
}

/// At least a register of results, of a dtype that needs no table.
#[derive(Clone, Copy)]
struct Widen {
    dtype: DType,
    from: *const u8,
    to: *mut u8,
    count: usize,
}

impl Kernel<Widen> for Widen {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, job: Widen) {
        macro_rules! each_register {
            ($load:ident, $bytes:literal, |$loaded:ident| $widened:expr) => {
                for index in Steps::new(job.count, S::BYTES / 4) {
                    // SAFETY: a register's count of elements follows the index, on both sides.
                    unsafe {
                        let $loaded = s.$load(job.from.add($bytes * index));
                        s.store(job.to.add(4 * index), $widened);
                    }
                }
            };
        }
        match job.dtype {
            DType::U8 => each_register!(load_u8_32, 1, |value| value),
            DType::I8 => each_register!(load_i8_32, 1, |value| value),
            DType::U16 => each_register!(load_u16_32, 2, |value| value),
            DType::I16 => each_register!(load_i16_32, 2, |value| value),
            DType::F16 => each_register!(load_f16, 2, |value| value),
            DType::Bf16 => each_register!(load_u16_32, 2, |code| s.shl_32(code, 16)),
            DType::Bool => each_register!(load_u8_32, 1, |code| s.min_i32(code, s.splat_32(1))),
            _ => each_register!(load_u8_32, 1, |code| power_of_two(s, code)),
        }
    }
}

/// The values of `f8e8m0` codes.
#[inline(always)]
fn power_of_two<S: Simd>(s: S, code: S::Reg) -> S::Reg {
    // The highest bit of the fraction makes 2^-127 of the least code, and NaN of the greatest.
    let is_end = s.or(s.eq_32(code, s.splat_32(0)), s.eq_32(code, s.splat_32(255)));
    s.or(s.shl_32(code, 23), s.and(is_end, s.splat_32(1 << 22)))
}
