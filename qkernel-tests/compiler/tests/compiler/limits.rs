//! Bodies near the macro's limits fit the stack of a real `rustc`.

use qkernel_runtime::prelude::*;

/// Doubles the terms once for each `*`, and declares their sum.
macro_rules! long_sum {
    ($x:ident [$($terms:tt)*] * $($more:tt)*) => { long_sum! { $x [$($terms)* $($terms)*] $($more)* } };
    ($x:ident [$($terms:tt)*]) => {
        #[qkernel(simd = 128)]
        fn long_sum($x: u8) -> u32 {
            $($terms)* $x
        }
    };
}

long_sum! { x [x + x + x +] * * * * * * * }

/// Puts two levels of brackets around the expression for each `*`.
macro_rules! deep_nest {
    ($x:ident $inner:tt * $($more:tt)*) => { deep_nest! { $x (if $x > 0 { $inner + 1 } else { 0 }) $($more)* } };
    ($x:ident $inner:tt) => {
        #[qkernel(simd = 128)]
        fn deep_nest($x: u8) -> u8 {
            $inner
        }
    };
}

deep_nest! { x x * * * * * * * * * * * * * * * * * * * * * * * * * * * * * * * }

#[test]
fn deep_expressions() {
    let (mut sums, mut nested) = ([0_u32; 64], [0_u8; 64]);
    long_sum(&[200_u8; 64], &mut sums).unwrap();
    deep_nest(&[200_u8; 64], &mut nested).unwrap();
    assert_eq!((sums, nested), ([200 * 385; 64], [231; 64]));
}
