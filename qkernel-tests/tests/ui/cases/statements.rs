use qkernel_runtime::qkernel;

#[qkernel]
fn unsupported(x: f32, n: u8) -> f32 {
    struct Local;
    while x > 0.0 {}
    for _ in 0..2 { break; }
    let _ = 0..2;
    assert!(x > 0.0);
    if let 0 = n {}
    let 0 = n else { return x };
    let _ = x?;
    #[cfg(any())]
    let x = 0.0;
    x
}

#[qkernel]
fn variables(x: f32, n: u8) -> f32 {
    x = 1.0;
    [x, x][0] = 1.0;
    let later;
    if n > 0 { later = 1; }
    let _ = later + 1;
    let (a, b) = x;
    let Some(c) = x;
    x;
}

#[qkernel]
fn branches(x: f32, n: u8) -> f32 {
    if n {}
    let _ = if n > 0 { x };
    let _ = match x { _ => 1 };
    let _ = match n { 0..=99 => 1 };
    let _ = match n { 9..=1 => 1, OUTER => 2, (1, 2) => 3, 0.5 => 4, _ => 5 };
    for _ in 0..n {}
    for _ in x {}
    for _ in (0..4).step_by(0) {}
    if n > 9 { return; }
    x
}

#[qkernel]
fn items(x: f32) -> f32 {
    const TWICE: u8 = 1;
    const TWICE: u8 = 2;
    fn forever(x: f32) -> f32 { forever(x) }
    fn generic<T>(x: T) -> T { x }
    fn nothing(x: f32) {}
    fn method(self) -> f32 { 0.0 }
    fn captures() -> f32 { x }
    forever(x) + generic(x) + nothing(x) + method(x) + captures()
}

#[qkernel]
fn unrolled(mut x: f32) -> f32 {
    for _ in 0..10000 { x *= x; }
    x
}

#[qkernel]
fn nested(x: f32) -> f32 {
    ((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((
        x
    ))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))
}

fn main() -> Result<(), qkernel_runtime::Error> {
    unrolled(&[1_f32], &mut [0_f32])?;
    nested(&[1_f32], &mut [0_f32])
}
