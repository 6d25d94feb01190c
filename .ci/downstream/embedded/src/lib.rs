//! A user without `std`.
#![no_std]

extern crate alloc;

use alloc::vec;
use alloc::vec::Vec;

use qkernel_runtime::prelude::*;

#[qkernel]
fn root(x: Quantized<u8>) -> i8 {
    x.sqrt().round() + (x * 0.0).exp()
}

/// One more than the rounded square root of each half code.
///
/// # Errors
/// Those of the kernel.
pub fn roots(codes: &[u8]) -> Result<Vec<i8>, Error> {
    let mut out = vec![0; codes.len()];
    root(Quantized::new(codes, 0.5_f32, 0_u8), &mut out[..])?;
    Ok(out)
}

/// Collides with the handler of `std` if any dependency brings that in.
#[cfg(feature = "bare")]
#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
