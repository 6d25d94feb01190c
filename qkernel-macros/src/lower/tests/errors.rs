//! Each mistake is one error, which has its remedy.

use super::machine::lower;

#[track_caller]
fn assert_refused(keys: &str, source: &str, remedy: &str) {
    let Err(errors) = lower(keys, source) else {
        panic!("accepted: {source}")
    };
    let count = errors.matches("compile_error").count();
    assert!(count == 1 && errors.contains(remedy), "{source}\n{errors}");
}

/// Each line is statements, ` => ` and a part of their one error.
const STATEMENTS: &str = "
    let y: u8; y = n + 100; => does not fit `u8`
    let (y, z): (f32, u8); (y, z) = (x, n + 1); => does not fit `u8`
    let y: [u8; 2]; y = [n; 3]; => this has 3 entries
    let y: f32; y = x as f64; => convert it with `as f32`
    let y: Nonsense; y = x; => unknown type `Nonsense`
    let y: [Nonsense; 0] = []; => unknown type `Nonsense`
    let mut k = 1; { const k: u8 = 2; k = 3; } => only a variable
    let mut q = p; q[n % 3] = 1; => constant index
    let mut q = p; q[3] = 1; => the array has 3 entries
    p[0] = 1; => `let mut`
    table[n]; => the array has 16 entries
    n[0]; => `Param<[T; N]>`
    LEVELS[n]; => pass the table as an argument of the type `Param<[T; N]>`
    for v in tables::LEVELS {} => pass the table
    let [a, b] = p; => 2 parts
    let [a, b, c, d, ..] = p; => 4 or more parts
    match p { [0, ..] | [_, 1..=255, _] => 0 }; => add a `_` arm
    let mut k = 0; p.map(|v| { k += v; k }); => cannot change what it captures
    let f = |a| a; f(1, 2); => takes 1 argument
    let f = |g| g(g); f(f); => nest more than
    let q = core::array::from_fn(|i| i); q[0]; => write its type
    p.iter().max(1); => `.sum()`
    x.sum(); => `.reduce_sum()`
    p.reduce_sum(); => index it
    if x > 0.0 { x.reduce_sum(); } => else { 0.0 }).reduce_sum()
    n > 0 && x.argmax() > 0; => only some elements
    if group_index() == 0 { return 1.0; } x.reduce_max(); => only some elements
    fn f(v: f32) -> f32 { v.reduce_max() } match n { 0 => f(x), _ => x }; => only some elements
    (n << 100).reduce_sum(); => neither `i128` nor `u128`
    n.pow(17); => neither `i128` nor `u128`
    n.pow(n); => `1 << n`
    x.pow(2); => `powi` or `powf`
    (n - 1).count_ones(); => `(x as u8).count_ones()`
    h.to_bits(); => `f16::to_bits(x)`
    let y = [x as bf16; 2]; y[n & 1].to_bits(); => `bf16::to_bits(x)`
    f32::from_bits(x); => expected an integer
    x.tan(); => x.sin() / x.cos()
    x.atan3(x); => did you mean `atan`
    x.sqtr(); => did you mean `sqrt`
    x.sinc(); => `sinc`; expected one of
    x.gamma(); => `gamma`; expected one of
    let t = [[[[x; 8]; 8]; 8]; 8]; for _ in 0..999 { let u: [[[[f32; 8]; 8]; 8]; 8] = t; } => limit
    let mut t = x; let mut u = h; for _ in 0..999 { t = [t]; u = [u]; } [t, u]; => nest more than
";

#[test]
fn mistakes_in_a_body() {
    for line in STATEMENTS.trim().lines() {
        let (statements, remedy) = line.rsplit_once(" => ").unwrap();
        let operands = "x: f32, h: f16, n: u8, p: [u8; 3], table: Param<[u8; 16]>";
        let source = format!("fn k({operands}) -> f32 {{ {statements} x }}");
        // As much stack as `rustc` gives a macro.
        let thread = std::thread::Builder::new().stack_size(8 << 20);
        let check = move || assert_refused("", &source, remedy);
        thread.spawn(check).unwrap().join().unwrap();
    }
}

const FUNCTIONS: &str = "
    fn k(x: f32) -> Reduced<f32> { x } => one value for each group
    fn k(x: f32) -> (f32, Reduced<[u32; 2]>) { (x, [0, group_index()]) } => one value for each
    fn k(x: f32) -> (f32, f32) { x } => a tuple of 2
    fn k(x: f32) -> [f32; 2] { [x; 3] } => an array of 2
    fn k(x: [f32; 2]) -> f32 { x } => declare the result
    fn k(x: u8) -> (u8, f32) { (x, x / 2) } => an integer `/`
    fn k(x: u8) -> (f32, u8) { (x, (x + 1) as u8) } => final `as`
    fn k(x: [f32; 2]) -> [u8; 2] { x.map(|v| v as u8) } => final `as`
    fn k(x: [u8; 33]) -> u8 { 0 } => from 1 to 32
    fn k(x: [u8; N]) -> u8 { 0 } => a literal length
    fn k(x: [u4; 2]) -> u8 { 0 } => is packed
    fn k(x: [[u8; 2]; 2]) -> u8 { 0 } => flatten it
    fn k(x: Param<[u8; 65537]>) -> u8 { 0 } => from 1 to 65536
    fn k(x: Reduced<u8>) -> u8 { 0 } => only a result
    fn k(x: (u8, u8)) -> u8 { 0 } => only a result
    fn k(x: u8) -> ((u8, u8), u8) { ((x, x), x) } => do not nest
    fn k(x: u8) -> u8 { #[cfg(any())] x } => has no effect
    pub fn f(x: u8) -> u8 { x } fn k(x: u8) -> u8 { f(x) } => a helper is a private
    const T: [u8; 2] = make(); fn k(x: u8) -> u8 { T[0] } => `Param<[T; N]>`
";

#[test]
fn mistakes_in_a_signature_or_result() {
    for line in FUNCTIONS.trim().lines() {
        let (source, remedy) = line.rsplit_once(" => ").unwrap();
        assert_refused("", source, remedy);
    }
    assert_refused("group = 0", "fn k(x: u8) -> u8 { x }", "from 1 to 65536");
}

#[test]
fn a_final_cast_must_fit_the_clamp_ranges_of_its_result() {
    let keys = "clamp = [wrap, 0..=100]";
    assert_refused(keys, "fn k(x: u8) -> u8 { x as u8 }", "final `as`");
    lower(keys, "fn k(x: u8) -> (u8, u8) { ((x / 3) as u8, x as u8) }").unwrap();
}
