//! The four introductory kernels, called as documented, against plain arithmetic.

use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

/// Twelve dtype combinations, each vectorised for every instruction set.
#[qkernel(input = [u8, i8, i32], scale = [f32, f16], output = [f32, f16])]
pub fn dequantize(x: Quantized<Input, Scale>) -> Output {
    x
}

#[qkernel(input = [u8, u16, i16], clamp = saturate, simd = auto)]
pub fn subtract(a: Input, b: Input) -> Input {
    a - b
}

/// Five passes over memory in other runtimes; one here.
#[qkernel(input = [u8, i8], round = nearest_even)]
pub fn add_gelu(a: Quantized<Input>, b: Quantized<Input>) -> Quantized<Input> {
    let s = a + b;
    0.5 * s * (1.0 + (0.797_884_6 * (s + 0.044_715 * s * s * s)).tanh())
}

#[qkernel]
pub fn leaky(x: f32, slope: Param<f32>) -> f16 {
    if x < 0.0 { x * slope } else { x }
}

/// The codes that `add_gelu` may give, since its `tanh` may be 3 steps from the correctly rounded one.
fn gelu_codes(a: u8, b: u8) -> [u8; 7] {
    let s = (f32::from(a) - 121.0) * 0.03 + (f32::from(b) - 131.0) * 0.02;
    let tanh = f64::from(0.797_884_6 * (s + 0.044_715 * s * s * s)).tanh() as f32;
    [-3, -2, -1, 0, 1, 2, 3].map(|steps| {
        let tanh = f32::from_bits(tanh.to_bits().saturating_add_signed(steps));
        ((0.5 * s * (1.0 + tanh) / 0.028).round_ties_even() + 8.0) as u8
    })
}

#[test]
fn every_length_past_four_vectors() -> Result<(), Error> {
    let random = &mut Random(7);
    for len in 0..=4 * 64 + 3 {
        let [bytes, a, b] =
            [(); 3].map(|()| (0..len).map(|_| random.bits() as u8).collect::<Vec<_>>());
        let (mut floats, mut halves, mut out) =
            (vec![f32::NAN; len], vec![f16::NAN; len], vec![0x55_u8; len]);

        dequantize(Quantized::new(&bytes[..], 0.5_f32, 128_u8), &mut floats[..])?;
        assert_eq!(
            floats,
            bytes
                .iter()
                .map(|&byte| f32::from(byte) / 2.0 - 64.0)
                .collect::<Vec<_>>()
        );

        subtract(&a[..], &b[..], &mut out[..])?;
        assert_eq!(
            out,
            a.iter()
                .zip(&b)
                .map(|(a, &b)| a.saturating_sub(b))
                .collect::<Vec<_>>()
        );

        add_gelu(
            Quantized::new(&a[..], 0.03_f32, 121_u8),
            Quantized::new(&b[..], 0.02_f32, 131_u8),
            Quantized::new(&mut out[..], 0.028_f32, 8_u8),
        )?;
        (0..len).for_each(|i| {
            assert!(
                gelu_codes(a[i], b[i]).contains(&out[i]),
                "{} and {} gave {}",
                a[i],
                b[i],
                out[i]
            )
        });

        leaky(&floats[..], 0.1_f32, &mut halves[..])?;
        assert_eq!(
            halves,
            floats
                .iter()
                .map(|&x| f16::from_f32(x.max(x * 0.1)))
                .collect::<Vec<_>>()
        );
    }
    Ok(())
}
