//! Imports that only a spec uses, and kernels of which only one function is called. Neither is reported as unused.

use qkernel_runtime::{Options, Quantized, f16};

mod specs {
    use qkernel_runtime::{Param, Quantized, bf16, f16, qkernel};

    #[qkernel(scale = [f32, bf16])]
    pub(super) fn only_with(x: Quantized<u8, Scale>, bias: Param<f32>) -> f16 {
        x + bias
    }

    #[qkernel]
    pub(super) fn only_described(x: u8) -> u8 {
        x
    }
}

pub(crate) fn check() {
    let options = Options::new();
    let mut out = [f16::ZERO];
    specs::only_with_with(
        &options,
        Quantized::new(&[130_u8], 0.5_f32, 128_u8),
        1.0_f32,
        &mut out,
    )
    .unwrap();
    assert_eq!(out[0].to_bits(), 0x4000);
    assert_eq!(specs::only_described_kernel().name(), "only_described");
}
