//! Kernels inside a function and inside a macro.

macro_rules! binary {
    ($name:ident, [$($ty:ty),*], |$a:ident, $b:ident| $body:expr) => {
        #[qkernel_runtime::qkernel(input = [$($ty),*])]
        fn $name($a: Input, $b: Input) -> Input {
            $body * 2
        }
    };
}

binary!(twice_the_sum, [u8, i16], |a, b| a + b);
binary!(twice_the_gap, [u8], |a, b| a.abs_diff(b));

pub(crate) fn check() {
    use qkernel_runtime::qkernel;

    const GAIN: f32 = 2.5;

    #[qkernel]
    fn amplify(x: u8, bias: Param<f32>) -> u8 {
        x * GAIN as f32 + bias
    }

    let mut out = [0_u8; 2];
    amplify(&[4_u8, 200], 1.0_f32, &mut out).unwrap();
    assert_eq!(out, [11, 255]);
    twice_the_sum(&[1_u8, 100], &[2_u8, 100], &mut out).unwrap();
    assert_eq!(out, [6, 255]);
    twice_the_gap(&[1_u8, 100], &[9_u8, 50], &mut out).unwrap();
    assert_eq!(out, [16, 100]);
}
