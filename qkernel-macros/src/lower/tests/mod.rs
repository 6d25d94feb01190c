//! What bodies lower to, run without any pass or generated code.
//!
//! Most bodies are compiled a second time, by `rustc`, as the oracle.

/// Declares a test: on all samples, the lowered body must give what the Rust after `==` does.
/// Without that, the body is its own oracle.
macro_rules! case {
    (fn $name:ident($($arg:ident: $ty:ty),*) -> $out:ty $body:block) => {
        case! { fn $name($($arg: $ty),*) -> $out $body == $body }
    };
    (fn $name:ident($($arg:ident: $ty:ty),*) -> $out:ty $body:block == $expected:expr) => {
        #[test]
        fn $name() {
            use $crate::lower::tests::machine::{Flat, Sample, assert_gives, program};

            #[allow(clippy::needless_late_init, reason = "a case may test that form")]
            fn plain($($arg: $ty),*) -> $out {
                $expected
            }

            let program = program("", stringify!(fn kernel($($arg: $ty),*) -> $out $body));
            let random = &mut qkernel_random_specs::Random(0);
            for _ in 0..600 {
                $(let $arg = <$ty>::sample(random);)*
                assert_gives(&program, &[[$($arg.flat()),*].concat()], &[plain($($arg),*)]);
            }
        }
    };
}

mod arrays;
mod errors;
mod groups;
mod machine;
mod methods;
mod rust;
