//! A typical small user, whose clean build is timed.

use qkernel_runtime::prelude::*;

#[qkernel(input = [u8, i8, i32], scale = [f32, f16], output = [f32, f16])]
fn dequantize(x: Quantized<Input, Scale>) -> Output {
    x
}

#[qkernel(output = [u8, i8])]
fn quantize(x: f32) -> Quantized<Output> {
    x
}

#[qkernel(input = [u8, u16, i16], clamp = saturate, simd = auto)]
fn subtract(a: Input, b: Input) -> Input {
    a - b
}

#[qkernel(input = [u8, i8], round = nearest_even)]
fn add_gelu(a: Quantized<Input>, b: Quantized<Input>) -> Quantized<Input> {
    let s = a + b;
    0.5 * s * (1.0 + (0.797_884_6 * (s + 0.044_715 * s * s * s)).tanh())
}

#[qkernel]
fn leaky(x: f32, slope: Param<f32>) -> f16 {
    if x < 0.0 { x * slope } else { x }
}

#[qkernel]
fn blend(a: u8, b: u8, alpha: u8) -> u8 {
    (a * alpha + b * (255 - alpha)).div_round(255)
}

fn main() -> Result<(), Error> {
    const LEN: usize = 1000;
    let (high, low) = ([200_u8; LEN], [100_u8; LEN]);
    let (mut bytes, mut floats, mut halves) = ([0_u8; LEN], [0.0_f32; LEN], [f16::ZERO; LEN]);

    dequantize(Quantized::new(&low[..], 0.5_f32, 128_u8), &mut floats[..])?;
    assert_eq!(floats[..], [-14.0; LEN][..]);
    quantize(&floats[..], Quantized::new(&mut bytes[..], 2.0_f32, 10_u8))?;
    assert_eq!(bytes, [3; LEN]);
    subtract(&low[..], &high[..], &mut bytes[..])?;
    assert_eq!(bytes, [0; LEN]);
    // GELU is the identity this far from 0: 9 + 1 in steps of a quarter.
    add_gelu(
        Quantized::new(&high[..], 0.125_f32, 128_u8),
        Quantized::new(&low[..], 0.01_f32, 0_u8),
        Quantized::new(&mut bytes[..], 0.25_f32, 8_u8),
    )?;
    assert_eq!(bytes, [48; LEN]);
    leaky(&floats[..], 0.25_f32, &mut halves[..])?;
    assert_eq!(halves, [f16::from_f32(-3.5); LEN]);
    blend(&high[..], &low[..], &[51_u8; LEN][..], &mut bytes[..])?;
    assert_eq!(bytes, [120; LEN]);

    // Describing a kernel compiles all of its combinations, so the timed build pays for every one.
    let kernels = [
        dequantize_kernel(),
        quantize_kernel(),
        subtract_kernel(),
        add_gelu_kernel(),
        leaky_kernel(),
        blend_kernel(),
    ];
    let combinations: usize = std::hint::black_box(kernels)
        .iter()
        .map(|kernel| kernel.combinations().len())
        .sum();
    assert_eq!(combinations, 21);
    println!(
        "six kernels with {combinations} combinations ran on {}",
        Isa::best()?
    );
    Ok(())
}
