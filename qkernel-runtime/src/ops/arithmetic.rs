//! `add`, `subtract`, `multiply`, `divide` and `divide_or_zero`.

use super::elementwise::Elementwise;
use super::forms::{Accepts, DTypes, Op, known};
use crate::operand::{Input, Output};
use crate::{Clamp, DType, Error, Options, Round};

macro_rules! operator_kernels {
    ($name:ident, $operator:tt) => {
        mod $name {
            use crate::qkernel;

            #[qkernel(crate = crate, input = [u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64, bool], clamp = [saturate, wrap])]
            pub(super) fn plain(a: Input, b: Input) -> Input {
                a $operator b
            }

            #[qkernel(crate = crate, input = [u8, i8, i16])]
            pub(super) fn quantized(a: Quantized<Input>, b: Quantized<Input>) -> Quantized<Input> {
                a $operator b
            }
        }
    };
}

operator_kernels!(add, +);
operator_kernels!(subtract, -);
operator_kernels!(multiply, *);

mod divide {
    use crate::ops::rounding::rounding_kernel;
    use crate::qkernel;

    #[qkernel(
        crate = crate,
        input = [u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64],
        round = [nearest_even, nearest_away, toward_zero, down, up],
        clamp = [saturate, wrap],
    )]
    pub(super) fn plain(a: Input, b: Input) -> Input {
        a.div_round(b)
    }

    #[qkernel(
        crate = crate,
        input = [f16, bf16, f32, f64],
        round = [nearest_even, nearest_away, toward_zero, down, up],
        clamp = [saturate, wrap],
    )]
    pub(super) fn floats_or_zero(a: Input, b: Input) -> Input {
        if b == 0.0 { 0.0 } else { a / b }
    }

    rounding_kernel! {
        #[qkernel(input = [u8, i8, i16])]
        fn quantized(a: Quantized<Input>, b: Quantized<Input>; scale: f32) -> Input { a / b / scale }
    }

    rounding_kernel! {
        #[qkernel(input = [u8, i8, i16])]
        fn quantized_or_zero(a: Quantized<Input>, b: Quantized<Input>; scale: f32) -> Input {
            (if b == 0.0 { 0.0 } else { a / b }) / scale
        }
    }
}

const NUMBERS: DTypes = DTypes::INTEGERS.union(DTypes::FLOATS);
const SAME_QUANTIZED: Accepts = Accepts::SAME.scaled_by(DTypes::F32);
const QUANTIZED: &[Accepts] = &[
    Accepts::plain(DTypes::BYTES.and(&[DType::I16])).scaled_by(DTypes::F32),
    SAME_QUANTIZED,
    SAME_QUANTIZED,
];

macro_rules! binary_op {
    (
        $(#[$doc:meta])*
        $name:ident, $with:ident($($policy:ident: $type:ty),*), $dtypes:expr, <$($kernel:ty),*>
    ) => {
        $(#[$doc])*
        ///
        /// # Errors
        /// If the operands' dtypes, shapes or params do not fit. Nothing is written then.
        #[inline]
        pub fn $name<A: Input<O::Element>, B: Input<O::Element>, O: Output>(a: A, b: B, $($policy: $type,)* output: O) -> Result<(), Error> {
            $with(const { &Options::new() }, a, b, $($policy,)* output)
        }

        #[doc = concat!("[`", stringify!($name), "`] with [`Options`].")]
        ///
        /// # Errors
        /// As for the plain form, or if the options ask for what the op or the CPU lacks.
        #[inline]
        pub fn $with<A: Input<O::Element>, B: Input<O::Element>, O: Output>(
            options: &Options<'_>,
            a: A,
            b: B,
            $($policy: $type,)*
            mut output: O,
        ) -> Result<(), Error> {
            const PLAIN: &[Accepts] = &[Accepts::plain($dtypes), Accepts::SAME, Accepts::SAME];
            const OP: &Op = &Op { name: stringify!($name), names: &["a", "b", "output"], forms: &[PLAIN, QUANTIZED] };
            $(let options = &options.$policy($policy);)*
            const { &Elementwise::new::<$($kernel),*>(OP, &known![A, B, O]) }
                .run(options, [a.__argument(), b.__argument(), output.__argument()?])
        }
    };
}

const WITH_BOOL: DTypes = NUMBERS.and(&[DType::Bool]);

binary_op! {
    /// `a + b`, saturated unless the options' `clamp` says otherwise.
    ///
    /// All operands have one dtype: an 8- to 64-bit integer, `f16`, `bf16`, `f32`, `f64` or `bool`. Or all are
    /// quantised `u8`, `i8` or `i16`, with `f32` scales; those saturate under `wrap` too.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// let mut sum = [0_u8; 2];
    /// ops::add(&[1_u8, 200], &[2_u8, 100], &mut sum)?;
    /// assert_eq!(sum, [3, 255]);
    /// ops::add_with(&Options::new().clamp(Clamp::Wrap), &[1_u8, 200], 100_u8, &mut sum)?;
    /// assert_eq!(sum, [101, 44]);
    /// # Ok::<(), Error>(())
    /// ```
    add, add_with(), WITH_BOOL, <add::__qkernel_plain, add::__qkernel_plain, add::__qkernel_quantized>
}

binary_op! {
    /// `a - b`, with the dtypes and policies of [`add`].
    subtract, subtract_with(), WITH_BOOL,
    <subtract::__qkernel_plain, subtract::__qkernel_plain, subtract::__qkernel_quantized>
}

binary_op! {
    /// `a * b`, with the dtypes and policies of [`add`].
    multiply, multiply_with(), WITH_BOOL,
    <multiply::__qkernel_plain, multiply::__qkernel_plain, multiply::__qkernel_quantized>
}

binary_op! {
    /// `a / b`, with the dtypes of [`add`] but `bool`. An integer divided by zero is 0.
    ///
    /// Libraries round integer quotients differently, so the caller names the policies. They replace those in any
    /// options, and do not affect floats.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// let mut quotient = [0_i8; 3];
    /// ops::divide(&[7_i8, -7, 7], &[2_i8, 2, 0], Round::TowardZero, Clamp::Saturate, &mut quotient)?;
    /// assert_eq!(quotient, [3, -3, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    divide, divide_with(round: Round, clamp: Clamp), NUMBERS,
    <divide::__qkernel_plain, divide::__qkernel_plain, divide::__qkernel_quantized>
}

binary_op! {
    /// [`divide`], except that a float or quantised divisor of zero gives +0 too.
    divide_or_zero, divide_or_zero_with(round: Round, clamp: Clamp), NUMBERS,
    <divide::__qkernel_floats_or_zero, divide::__qkernel_plain, divide::__qkernel_quantized_or_zero>
}
