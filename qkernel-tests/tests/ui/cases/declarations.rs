use qkernel_runtime::qkernel;

#[qkernel(inptu = [u8, i8], round = nearest, clamp = saturated, scaling = multiply, simd = 64)]
fn misspelt(x: Input) -> Input { x }

#[qkernel(input = [u8, f61, u8], input = i8, round = [up, up], clamp = [], simd, 3)]
fn lists(x: Input) -> Input { x }

#[qkernel(input = u8 output = i8, crate = "qkernel_runtime", types = (T = u8))]
fn malformed(x: Input, y: T) -> Output { x }

#[qkernel(clamp = [9..=1, 0..256, 300..=400], types(f32 = u8))]
fn ranges(x: u8) -> u8 { x }

#[qkernel(input = [u8, i8], output = [f32, f16])]
fn unused_variable(x: Input) -> f32 { x }

#[qkernel(input = [u8, i8], except = [u8, (Inptu = u8), (Input = f32), (Input = u8, Input = i8), (Input = [u8, i8])])]
fn exceptions(x: Input) -> Input { x }

#[qkernel(except = [(Input = u8)])]
fn nothing_to_leave_out(x: u8) -> u8 { x }

#[qkernel]
fn types(a: Input, b: f23, c: &[f32], d: Quantised<u8>, e: Param, f: Quantized<u8, f32, u8>) -> Param<f32> { 0 }

#[qkernel]
fn quantised(a: Quantized<bool>, b: Quantized<u8, i32>, b: u8, (c, d): u8) -> f8e8m0 { 0 }

#[qkernel]
const fn qualified<T>(self, x: u8) { x }

#[qkernel]
fn many(a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, h: u8, i: u8,
        j: u8, k: u8, l: u8, m: u8, n: u8, o: u8, p: u8, q: u8) -> u8 { a }

#[qkernel(types(A = [u8, i8, u16, i16, u32, i32, u64, i64], B = [u8, i8, u16, i16, u32, i32, u64, i64],
                C = [u8, i8, u16, i16, u32, i32, u64, i64], D = [u8, i8, u16, i16, u32, i32, u64, i64]),
          round = [up, down, toward_zero])]
fn product(a: A, b: B, c: C) -> D { a }

#[qkernel]
struct NotAFunction;

// None of these calls adds an error.
fn main() -> Result<(), qkernel_runtime::Error> {
    misspelt(&[1_u8], &mut [0_u8])?;
    lists_with(&qkernel_runtime::Options::new(), &[1_u8], &mut [0_u8])?;
    ranges_kernel().verify()
}
