use qkernel_runtime::qkernel;

#[qkernel(input = [u8, u64, i64])]
fn surprises(a: Input, b: Input, n: u8) -> Input {
    fn narrow(v: u8) -> u8 { v + 1 }
    let cube = a * a * a;
    let sum: u16 = a + b;
    let shifted = 1 << n;
    let inverted = !a;
    let half = a / b * 0.5;
    let next = narrow(n);
    (a + b) as Input
}

#[qkernel]
fn stored_quotient(a: u8, b: u8) -> f32 { a / b }

#[qkernel]
fn names(value: f32) -> f32 {
    fn double(x: f32) -> f32 { x * 2.0 }
    let _ = valeu;
    let _ = GAIN;
    let _ = offset;
    let _ = double;
    let _ = duoble(value);
    let _ = double(value, value);
    let _ = sqrt(value);
    let _ = elsewhere(value);
    let _ = (value + 1.0)(2);
    let _ = f32::MAXX;
    let _ = value as f23;
    let _ = value as *const u8;
    value
}

#[qkernel]
fn methods(x: f32, n: u8) -> f32 {
    let _ = x.sqtr();
    let _ = n.saturating_add(1);
    let _ = x.log();
    let _ = x.tan();
    let _ = x.to_f32();
    let _ = x.powi(n);
    let _ = x.clamp(0.0);
    let _ = x.abs::<f32>();
    let _ = x.len();
    x
}

#[qkernel]
fn values(x: f32, n: u8) -> f32 {
    let _ = "text";
    let _ = 1.0_f16;
    let _ = 256_u8;
    let _ = 999999999999999999999999999999999999999;
    let _ = x & 1;
    let _ = *x;
    let _ = x.scale;
    let _ = (x, n).2;
    let _ = x[0];
    let _ = [1, 2][n];
    let _ = [1, 2][x];
    let _ = [1, 2] + 1;
    let _ = [0; -1];
    let _ = [0; 70000];
    let _ = () + 1;
    let _: u8 = x;
    let _: [u8; 3] = [1, 2];
    x
}

fn main() -> Result<(), qkernel_runtime::Error> {
    surprises(&[1_u8], &[1_u8], 1_u8, &mut [0_u8])
}
