use qkernel_runtime::prelude::*;

#[qkernel(input = [u8, i32], output = [f32, f16], except = [(Input = i32, Output = f16)])]
fn add(a: Input, b: Input) -> Output { a + b }

#[qkernel]
fn gain(x: Quantized<u8>, by: Param<f32>) -> f32 { x * by }

fn undeclared_dtype(a: &[i16], out: &mut [f32]) -> Result<(), Error> {
    add(a, a, out)
}

fn left_out(a: &[i32], out: &mut [f16]) -> Result<(), Error> {
    add(a, a, out)
}

fn mismatched(a: &[u8], b: &[i32], out: &mut [f32]) -> Result<(), Error> {
    add(a, b, out)
}

fn quantised_for_plain(a: &[u8], out: &mut [f32]) -> Result<(), Error> {
    add(Quantized::new(a, 1.0_f32, 0_u8), a, out)
}

fn plain_for_quantised(x: &[u8], out: &mut [f32]) -> Result<(), Error> {
    gain(x, 2.0_f32, out)
}

fn wrong_fixed_dtype(x: &[u8], out: &mut [f64]) -> Result<(), Error> {
    gain(Quantized::new(x, 1.0_f32, 0_u8), 2.0_f32, out)
}

fn main() {}

// With the name taken twice, every version of rustc prints the full path of the runtime's trait.
pub trait IsPlain {}
