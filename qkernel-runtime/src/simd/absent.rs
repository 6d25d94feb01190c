//! The stand-in for a back end on targets without a vector unit, so that generated code needs no
//! `cfg`.

use super::backend::Backend;
use super::lanes::Lanes;
use super::primitives::Primitives;
use super::vector::Simd;
use crate::isa::Isa;

pub use {Absent as Vector128, Absent as Vector256, Absent as Vector512};

/// A back end that has no values, so none of its methods can be called.
#[derive(Clone, Copy, Debug)]
pub enum Absent {}

macro_rules! absent_loads {
    ($($name:ident)*) => {$(
        unsafe fn $name(self, _ptr: *const u8) -> Self::Reg {
            match self {}
        }
    )*};
}

impl Lanes for Absent {
    type Reg = [u8; 16];
}

impl super::horizontal::Horizontal for Absent {}

impl Primitives for Absent {}

impl Simd for Absent {
    const BYTES: usize = 16;
    const HAS_FMA: bool = false;

    absent_loads!(load_u8_16 load_i8_16 load_u8_32 load_i8_32 load_u16_32 load_i16_32);
}

impl Backend for Absent {
    const ISA: Isa = Isa::Scalar;

    unsafe fn assume() -> Self {
        unreachable!("this target has no vector instruction set")
    }

    fn vectorize_over<T, R>(self, _shared: &T, _f: impl FnOnce(&T) -> R) -> R {
        match self {}
    }
}
