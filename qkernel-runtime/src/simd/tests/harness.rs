//! Runs an operation over many operands and compares each lane with a scalar formula.

use core::hint::black_box;
use std::vec::Vec;

use super::samples::Lane;
use crate::simd::{Backend, Lanes, Single};

/// A back end or [`Single`].
pub trait Subject: Lanes {
    fn enter<R>(self, f: impl FnOnce() -> R) -> R;
}

impl Subject for Single {
    fn enter<R>(self, f: impl FnOnce() -> R) -> R {
        f()
    }
}

impl<B: Backend> Subject for B {
    fn enter<R>(self, f: impl FnOnce() -> R) -> R {
        self.vectorize(f)
    }
}

/// Calls a generic function with each back end that the CPU has.
macro_rules! on_each_backend {
    ($test:ident) => {
        on_each_backend!($test: HAS_128 Vector128, HAS_256 Vector256, HAS_512 Vector512)
    };
    ($test:ident: $($has:ident $backend:ident),*) => {{
        use $crate::simd::{Backend, $($has, $backend),*};
        $(if $has && $backend::ISA.is_supported() {
            // SAFETY: checked just above.
            $test(unsafe { $backend::assume() });
        })*
    }};
}

/// Room for four of the widest registers.
pub type Block = [u8; 256];

/// The bytes of a block, as registers.
#[inline(always)]
pub fn registers<S: Lanes, const N: usize>(_: S, block: &Block) -> [S::Reg; N] {
    assert!(size_of::<[S::Reg; N]>() <= block.len());
    // SAFETY: the block is large enough, and any bytes make a register.
    unsafe { block.as_ptr().cast::<[S::Reg; N]>().read_unaligned() }
}

/// The first register of each operand.
#[inline(always)]
pub fn first_registers<S: Lanes>(s: S, [a, b, c]: &[Block; 3]) -> [S::Reg; 3] {
    let ([a], [b], [c]) = (registers(s, a), registers(s, b), registers(s, c));
    [a, b, c]
}

/// Writes registers to the start of a block, and returns how many bytes they take.
#[inline(always)]
pub fn write<S: Lanes, const N: usize>(_: S, registers: [S::Reg; N], block: &mut Block) -> usize {
    assert!(size_of_val(&registers) <= block.len());
    // SAFETY: the block is large enough, and registers have no padding.
    unsafe {
        block
            .as_mut_ptr()
            .cast::<[S::Reg; N]>()
            .write_unaligned(registers)
    };
    size_of_val(&registers)
}

pub fn block<T: Lane>(lanes: impl Iterator<Item = T>) -> Block {
    let mut block = [0; 256];
    for (bytes, lane) in block.chunks_mut(size_of::<T>()).zip(lanes) {
        bytes.copy_from_slice(&lane.word().to_le_bytes()[..bytes.len()]);
    }
    block
}

pub fn lanes<T: Lane>(bytes: &[u8]) -> Vec<T> {
    let word = |bytes: &[u8]| {
        bytes
            .iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | u64::from(byte))
    };
    bytes
        .chunks(size_of::<T>())
        .map(|bytes| T::from_word(word(bytes)))
        .collect()
}

/// `vector` reads a block of each operand and returns the size of its result. `scalar` gives `None`
/// where the result is unspecified; those operands still run, since they must be safe and must not
/// disturb other lanes.
pub fn compare<I: Lane, O: Lane>(
    label: [&str; 2],
    cases: &[[I; 3]],
    vector: &dyn Fn(&[Block; 3], &mut Block) -> usize,
    scalar: &dyn Fn([I; 3]) -> Option<O>,
) {
    let mut output = [0; 256];
    let size = vector(&[[0; 256]; 3], &mut output);
    let mut compared = 0;
    for cases in cases.chunks(size / size_of::<O>()) {
        vector(
            black_box(&[0, 1, 2].map(|operand| block(cases.iter().map(|case| case[operand])))),
            &mut output,
        );
        for (&case, actual) in cases.iter().zip(lanes::<O>(&output[..size])) {
            let Some(expected) = scalar(case) else {
                continue;
            };
            assert!(
                actual.same(expected),
                "{label:?} of {case:?} gave {actual:?}, not {expected:?}"
            );
            compared += 1;
        }
    }
    assert!(compared > 0, "{label:?} was compared on nothing");
}

/// Checks rows of the form `shape (operands) vector => scalar;`, where the operands name registers
/// on the left and lanes on the right. The shapes are:
///
/// - `map`: a register of each operand gives one register
/// - `widen`: one register gives two
/// - `spread`: one register gives four
/// - `narrow`: the named registers are consecutive parts of one operand, which the scalar side
///   knows by the first name
macro_rules! check {
    ($s:ident, $cases:expr, $output:ty; $($shape:ident ($($arg:ident),*) $vector:expr => $scalar:expr;)*) => {{
        let cases = &$cases;
        $($crate::simd::tests::harness::compare::<_, $output>(
            [core::any::type_name_of_val(&$s), stringify!($vector)],
            cases,
            &|input, output| {
                $crate::simd::tests::harness::Subject::enter($s, #[inline(always)] || {
                    $crate::simd::tests::harness::write($s, check!(@$shape $s, input, $vector, $($arg)*), output)
                })
            },
            &|check!(@lanes $shape $($arg)*)| Option::from($scalar),
        );)*
    }};
    (@map $s:ident, $input:ident, $vector:expr, $($arg:ident)*) => {{
        let [$($arg,)* ..] = $crate::simd::tests::harness::first_registers($s, $input);
        [$vector]
    }};
    (@widen $s:ident, $input:ident, $vector:expr, $($arg:ident)*) => {{
        let [(low, high)] = check!(@map $s, $input, $vector, $($arg)*);
        [low, high]
    }};
    (@spread $s:ident, $input:ident, $vector:expr, $($arg:ident)*) => {{
        let [quarters] = check!(@map $s, $input, $vector, $($arg)*);
        <[_; 4]>::from(quarters)
    }};
    (@narrow $s:ident, $input:ident, $vector:expr, $($arg:ident)*) => {{
        let [$($arg),*] = $crate::simd::tests::harness::registers($s, &$input[0]);
        [$vector]
    }};
    (@lanes narrow $first:ident $($rest:ident)*) => { [$first, ..] };
    (@lanes $shape:ident $($arg:ident)*) => { [$($arg,)* ..] };
}

pub fn mask<T: Lane>(set: bool) -> T {
    T::from_word(if set { u64::MAX } else { 0 })
}
