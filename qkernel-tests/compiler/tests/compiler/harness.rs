//! Runs a kernel on all combinations of its arguments' samples.

use std::fmt::Debug;

use qkernel_runtime::prelude::*;

/// Declares a test: the kernel must store what the Rust after `==` gives. Without that, the body is its own oracle.
macro_rules! case {
    ($(#[$($keys:tt)*])? fn $name:ident($($arg:ident: $ty:ident),*) -> $out:ident $body:block) => {
        case! { $(#[$($keys)*])? fn $name($($arg: $ty),*) -> $out $body == $body }
    };
    ($(#[$($keys:tt)*])? fn $name:ident($($arg:ident: $ty:ident),*) -> $out:ident $body:block == $expected:expr) => {
        #[test]
        fn $name() {
            use $crate::harness::{Sample, assert_on_every_isa};

            #[qkernel($($($keys)*)?)]
            fn kernel($($arg: $ty),*) -> $out $body

            fn plain($($arg: $ty),*) -> $out {
                $expected
            }

            let len = 1 $(* <$ty>::samples().len())*;
            let mut periods = [$(<$ty>::samples().len()),*].into_iter().scan(1, |period, count| {
                Some(std::mem::replace(period, *period * count))
            });
            $(let $arg = <$ty>::column(len, periods.next().unwrap());)*
            let expected: Vec<$out> = (0..len).map(|i| plain($($arg[i]),*)).collect();
            let operands = |i: usize| format!("{:?}", ($($arg[i],)*));
            assert_on_every_isa(&expected, &operands, &|options, out| kernel_with(options, $(&$arg,)* out));
        }
    };
}

pub trait Sample: Copy + Debug + Default {
    /// Enough to fill the widest vectors.
    fn samples() -> Vec<Self>;

    /// Each sample `period` times, over and over.
    fn column(len: usize, period: usize) -> Vec<Self> {
        let samples = Self::samples();
        (0..len)
            .map(|index| samples[index / period % samples.len()])
            .collect()
    }

    /// The same bits, or both NaN.
    fn same(self, other: Self) -> bool;
}

/// Every power of two and its neighbours, and some values between.
fn integers(bits: u32) -> impl Iterator<Item = i128> {
    let powers = (0..bits).flat_map(|exponent| [-1, 0, 1].map(|step| (1 << exponent) + step));
    powers
        .chain((1..12).map(|index| index * index * index * 7))
        .flat_map(|value| [value, -value])
}

fn floats() -> impl Iterator<Item = f64> {
    let edges = [
        1e-320,
        1e-40,
        6e-8,
        0.1,
        0.499_999_97,
        126.5,
        127.5,
        254.5,
        255.5,
        448.0,
        464.0,
        465.0,
        65519.9,
    ];
    let large = [
        65520.0,
        8_388_607.5,
        2_147_483_648.0,
        4_294_967_296.0,
        1e19,
        3e38,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ];
    let steps = (0..16).flat_map(|index| [f64::from(index) / 4.0, f64::from(index) * 1.37]);
    steps
        .chain(edges)
        .chain(large)
        .flat_map(|value| [value, -value])
}

macro_rules! samples {
    ($($($ty:ident)*: $values:expr, |$a:ident, $b:ident| $same:expr;)*) => {$($(
        impl Sample for $ty {
            fn samples() -> Vec<Self> {
                $values.collect()
            }

            fn same(self, other: Self) -> bool {
                let ($a, $b) = (self, other);
                $same
            }
        }
    )*)*};
}

samples! {
    bool: (0..67).map(|index| index % 3 == 0), |a, b| a == b;
    u8 i8: Self::MIN..=Self::MAX, |a, b| a == b;
    u16 i16 u32 i32 u64 i64: integers(Self::BITS).map(|value| value as Self), |a, b| a == b;
    f32 f64: floats().map(|value| value as Self), |a, b| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    f16 bf16: (0..=u16::MAX).map(Self::from_bits), |a, b| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
}

type Call<'a, T> = &'a dyn Fn(&Options, &mut [T]) -> Result<(), Error>;

pub fn assert_on_every_isa<T: Sample>(
    expected: &[T],
    operands: &dyn Fn(usize) -> String,
    call: Call<T>,
) {
    for isa in Isa::available().unwrap() {
        let mut actual = vec![T::default(); expected.len()];
        call(&Options::new().isa(isa), &mut actual).unwrap();
        for (index, (&actual, &expected)) in actual.iter().zip(expected).enumerate() {
            assert!(
                actual.same(expected),
                "{isa} gives {actual:?}, not {expected:?}, for {}",
                operands(index)
            );
        }
    }
}
