use qkernel_runtime::qkernel;

#[qkernel(group = 0)]
fn signature(a: [u8; 33], b: [u4; 2], c: Param<[u8; 65537]>, d: Reduced<u8>) -> ((u8, u8), u8) { (0, 0) }

#[qkernel]
fn arrays(p: [u8; 3], n: u8) -> (u8, [u8; 2]) {
    let _ = LEVELS[n];
    let mut q = p;
    q[n % 3] = 0;
    let _ = p.map(|v| { q[0] = v; v });
    (n, p)
}

#[qkernel]
fn no_length(n: u8) -> u8 { core::array::from_fn(|i| n + i)[0] }

#[qkernel]
fn bits(h: qkernel_runtime::f16, n: i8) -> u32 { h.to_bits() + n.count_ones() }

#[qkernel]
fn under_a_condition(x: f32) -> f32 { if x > 0.0 { x.reduce_sum() } else { 0.0 } }

#[qkernel]
fn not_reduced(x: f32) -> (f32, Reduced<f32>) { (x, x - x.reduce_max()) }

#[qkernel]
fn deferred(x: u8) -> i32 {
    let y: u8;
    y = x + 100;
    let z: Nonsense;
    z = x;
    y + z
}

#[qkernel(round = up)]
mod module {
    pub fn public(x: u8) -> u8 { x }
    const fn make() -> [u8; 2] { [1, 2] }
    const TABLE: [u8; 2] = make();

    #[qkernel]
    pub fn kernel(x: u8) -> u8 { public(x) + TABLE[x & 1] }
}

// The macro leaves these to `rustc`, which alone knows outer names and the configuration.
const _PAD: u8 = 0;

#[qkernel(simd = scalar)]
fn outer_pattern(x: u8) -> u8 { match x { _PAD => 1, _ => 2 } }

#[qkernel(simd = scalar)]
fn attributes(x: u8, #[cfg(false)] extra: u8) -> u8 {
    #[cfg_attr(all(), cfg(any()))]
    let x = x + 100;
    #[unheard_of]
    let x = x;
    x
}

// None of these calls adds an error.
fn main() -> Result<(), qkernel_runtime::Error> {
    arrays(&[1_u8; 3], 1_u8, (&mut [0_u8], &mut [0_u8; 2]))?;
    module::kernel(&[1_u8], &mut [0_u8])
}
