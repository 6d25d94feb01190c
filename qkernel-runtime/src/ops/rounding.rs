//! Quantised results whose rounding is a param. One loop then serves five policies, which keeps the ops quick to build.

use arrayvec::ArrayVec;

use crate::operand::Values;
use crate::operand::argument::Argument;
use crate::ops::shim::{self as schedule, Stages};
use crate::{Error, Granularity, Options};

/// Declares a kernel that stores `$quotient`, a function of the output's `scale`, as a `Quantized` result would.
/// Where `$special` holds it stores `$code` instead. It must not list `clamp = wrap`, which would wrap the code.
macro_rules! rounding_kernel {
    (
        #[qkernel($($key:tt)*)]
        fn $name:ident($($argument:ident: $type:ty),*; $scale:ident: $scale_type:ty) -> $output:ty
            $quotient:block $(unless $special:expr => $code:expr)?
    ) => {
        #[$crate::qkernel(crate = crate, $($key)*)]
        pub(in crate::ops) fn $name(
            $($argument: $type,)*
            round: Param<u8>,
            $scale: Param<$scale_type>,
            zero_point: Param<$output>,
        ) -> $output {
            $(if $special {
                return $code;
            })?
            let quotient = $quotient;
            let whole = match round {
                0 => quotient.round_ties_even(),
                1 => quotient.round(),
                2 => quotient.trunc(),
                3 => quotient.floor(),
                _ => quotient.ceil(),
            };
            // Anything past this saturates a 16-bit code whatever the zero point, and the sum stays in 32 bits.
            whole.clamp(-131_072.0, 131_072.0) as i32 + zero_point
        }
    };
}
pub(super) use rounding_kernel;

const _: () = {
    use crate::Round::{Down, NearestAway, NearestEven, TowardZero, Up};
    assert!(matches!(
        [
            NearestEven as u8,
            NearestAway as u8,
            TowardZero as u8,
            Down as u8,
            Up as u8
        ],
        [0, 1, 2, 3, 4]
    ));
};

/// Runs such a kernel on an op's arguments. The quantised output gives it its last two params.
pub(super) fn run(
    stages: &Stages,
    names: &[&'static str],
    options: &Options,
    arguments: &[Argument],
) -> Result<(), Error> {
    let (round, last) = (options.round.unwrap_or_default() as u8, arguments.len() - 1);
    let mut all: ArrayVec<Argument, 4> = arguments.iter().copied().collect();
    let mut names: ArrayVec<&str, 4> = names.iter().copied().collect();
    all.insert(last, Argument::param(round.__raw(), Granularity::PerTensor));
    names.insert(last, "round");
    schedule::run(stages, &names, options, &all)
}
