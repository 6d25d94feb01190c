//! Widens narrow dtypes to 32 bits, which loses nothing. Loops take their params so.

use crate::dtype::minifloat;
use crate::kernel::code::Code;
use crate::kernel::signature::Definition;
use crate::tensor::Raw;
use crate::{DType, qkernel};

#[qkernel(crate = crate, input = [f16, bf16, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1, f8e8m0])]
fn widen_float(x: Input) -> f32 {
    x
}

#[qkernel(crate = crate, input = [bool, u8, i8, u16, i16])]
fn widen_integer(x: Input) -> i32 {
    x
}

/// The dtype that `dtype` widens to.
pub(crate) const fn widened(dtype: DType) -> DType {
    match dtype.bits() {
        32.. => dtype,
        _ if dtype.is_float() => DType::F32,
        _ => DType::I32,
    }
}

/// The code that widens `dtype`, once unpacked, if it is narrow.
pub(crate) fn widening(dtype: DType) -> Option<&'static Code> {
    fn find<K: Definition>(dtype: DType) -> Option<&'static Code> {
        K::SIGNATURE
            .combinations
            .iter()
            .position(|combination| combination[0] == dtype)
            .map(|index| K::CODE[index][0])
    }
    match dtype {
        _ if dtype.bits() >= 32 => None,
        DType::U4 | DType::U2 => widening(DType::U8),
        DType::I4 | DType::I2 => widening(DType::I8),
        _ if dtype.is_float() => find::<__qkernel_widen_float>(dtype),
        _ => find::<__qkernel_widen_integer>(dtype),
    }
}

/// The bits of a param's widened value, if it has exactly one.
#[inline(always)]
pub(super) fn single(param: &Raw) -> Option<u64> {
    if param.len != 1 {
        return None;
    }
    let (dtype, bits) = (param.dtype, param.dtype.bits());
    // SAFETY: the one element is at `ptr`, and has this many bits. Params are never uninitialised.
    let code = unsafe {
        match bits {
            64 => return Some(param.ptr.cast::<u64>().read_unaligned()),
            32 => param.ptr.cast::<u32>().read_unaligned(),
            16 => param.ptr.cast::<u16>().read_unaligned().into(),
            _ => u32::from(*param.ptr) >> (usize::from(param.phase) * bits) & ((1 << bits) - 1),
        }
    };
    let wide = match dtype {
        DType::F32 | DType::U32 | DType::I32 | DType::U16 | DType::U8 | DType::U4 | DType::U2 => {
            code
        }
        DType::I16 | DType::I8 | DType::I4 | DType::I2 => {
            ((code << (32 - bits)) as i32 >> (32 - bits)) as u32
        }
        DType::Bool => u32::from(code != 0),
        _ => minifloat::decode(dtype, code as u16).to_bits(),
    };
    // Both halves, so that the first four bytes hold it in either byte order.
    Some(u64::from(wide) << 32 | u64::from(wide))
}
