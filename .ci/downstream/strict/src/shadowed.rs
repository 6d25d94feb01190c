//! A scope in which the prelude's names, and the likely names of generated items, mean something else.

#[expect(dead_code)]
mod scope {
    struct Result;
    struct Option;
    struct Ok;
    struct Err;
    struct Some;
    struct None;
    struct Error;
    struct Options;
    struct A;
    struct O;
    trait Copy {}
    trait Sized {}
    mod core {}
    mod std {}

    #[qkernel_runtime::qkernel(input = [u8, i16], round = [nearest_even, down])]
    pub(super) fn blend(a: Input, b: Input) -> Input {
        const WEIGHTS: [u8; 2] = [1, 3];
        (a * WEIGHTS[b & 1] + b).div_round(2)
    }
}

pub(crate) fn check() {
    let mut out = [0_u8; 2];
    scope::blend(&[10_u8, 10], &[4_u8, 5], &mut out).unwrap();
    assert_eq!(out, [7, 18]);
}
