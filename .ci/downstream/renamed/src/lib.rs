//! Kernels in a crate where the name `qkernel_runtime` means nothing.

use facade::kernels::Quantized;

mod vendor {
    pub(crate) use qk as kernels;
}

#[qk::qkernel(crate = qk)]
fn renamed(x: u8, step: Param<u8>) -> u8 {
    x + step
}

#[facade::kernels::qkernel(crate = facade::kernels)]
fn through_a_crate(x: Quantized<u8>) -> f32 {
    x
}

#[vendor::kernels::qkernel(crate = vendor::kernels)]
fn through_a_module(x: u8) -> u8 {
    x * 2
}

mod relative {
    // Only the spec names it.
    use qk::f16;

    #[qk::qkernel(crate = super::vendor::kernels)]
    pub(super) fn through_super(x: f32) -> f16 {
        x
    }
}

/// Runs each kernel.
///
/// # Panics
/// If a result is wrong.
pub fn check() {
    let mut bytes = [0_u8; 2];
    renamed(&[1_u8, 255], 3_u8, &mut bytes).unwrap();
    assert_eq!(bytes, [4, 255]);
    through_a_module(&[3_u8, 200], &mut bytes).unwrap();
    assert_eq!(bytes, [6, 255]);

    let mut single = [0.0_f32];
    through_a_crate(Quantized::new(&[131_u8], 0.5_f32, 128_u8), &mut single).unwrap();
    assert_eq!(single[0].to_bits(), 1.5_f32.to_bits());

    let mut half = [qk::f16::ZERO];
    relative::through_super(&[1.0_f32], &mut half).unwrap();
    assert_eq!(half[0].to_bits(), 0x3c00);
}
