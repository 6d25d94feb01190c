//! The message of each error.

use core::fmt;

use super::Error;
use crate::dtype::DType;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UndeclaredCombination {
                kernel,
                given,
                declared,
            } => {
                write!(
                    f,
                    "`{kernel}` is not declared for {given}; it is declared for {}",
                    declared.join(", ")
                )
            }
            Self::UndeclaredPolicy {
                kernel,
                key,
                policy,
                declared,
            } => {
                write!(
                    f,
                    "`{kernel}` is not declared for `{key} = {policy}`; it lists {}",
                    declared.join(", ")
                )
            }
            Self::ShapeMismatch {
                operand,
                shape,
                output,
            } => {
                write!(
                    f,
                    "`{operand}` has shape {shape:?}, which does not broadcast to the output's {output:?}"
                )
            }
            Self::OutputShape {
                operand,
                shape,
                expected,
            } => {
                write!(f, "`{operand}` has shape {shape:?}, but needs {expected:?}")
            }
            Self::ConcatShape {
                index,
                shape,
                output,
                axis,
            } => write!(
                f,
                "input {index} has shape {shape:?}, but may differ from the output's {output:?} only along axis {axis}"
            ),
            Self::ConcatLength {
                axis,
                total,
                output,
            } => {
                write!(
                    f,
                    "the inputs' lengths along axis {axis} add up to {total}, but the output's is {output}"
                )
            }
            Self::ParamShape {
                operand,
                part,
                shape,
                expected,
            } => {
                write!(
                    f,
                    "the {part} of `{operand}` has shape {shape:?}, but needs {expected:?} or one element"
                )
            }
            Self::MissingAxis {
                operand,
                part,
                shape,
            } => {
                write!(
                    f,
                    "the {part} of `{operand}` has shape {shape:?} but no axis; use `per_axis`, `per_block`, `per_line` or `per_tile`"
                )
            }
            Self::OperandAxis {
                operand,
                axis,
                rank,
            } => {
                write!(
                    f,
                    "axis {axis} of `{operand}` is out of range for {rank} dimensions"
                )
            }
            Self::ZeroBlockSize { operand } => {
                write!(
                    f,
                    "the block size of `{operand}` is 0; for params without blocks use `per_axis`"
                )
            }
            Self::ZeroPointDType {
                operand,
                dtype,
                expected,
            } => {
                write!(
                    f,
                    "the zero point of `{operand}` is {dtype}, but its codes are {expected}"
                )
            }
            Self::FloatZeroPoint {
                operand,
                dtype,
                value,
            } => {
                write!(
                    f,
                    "the zero point of `{operand}` is {value}, but {dtype} codes only take 0"
                )
            }
            Self::InPlaceMismatch { operand } => write!(
                f,
                "`{operand}` is `InPlace`, but the first result is `Reduced` or has another array length"
            ),
            Self::ArrayShape {
                operand,
                shape,
                len,
            } => write!(
                f,
                "`{operand}` has shape {shape:?}, but holds arrays of {len}: it needs a last axis of {len}, \
                 or one axis with a multiple of {len}"
            ),
            Self::TableShape {
                operand,
                shape,
                len,
            } => write!(
                f,
                "`{operand}` has shape {shape:?}, but is a table: it needs {len} entries with no gaps between them"
            ),
            Self::ParamVariesInGroup { operand } => write!(
                f,
                "`{operand}` changes inside a group, but a `Reduced` result uses it; give it one value for each group"
            ),
            Self::EmptyGroup { operand } => write!(
                f,
                "`{operand}` has no value for a group of no elements; only sums, and a float's mean, minimum and maximum do"
            ),
            Self::GroupTooLong { len, max } => write!(
                f,
                "a group has {len} elements, but this kernel's limit is {max}"
            ),
            Self::InPlaceUninitialized { operand } => {
                write!(
                    f,
                    "`{operand}` is `InPlace`, but the output is uninitialised and cannot be read"
                )
            }
            Self::InvalidValue {
                operand,
                value,
                expected,
            } => {
                write!(f, "`{operand}` is {value}, but must be {expected}")
            }
            Self::VerificationFailed { kernel, report } => {
                write!(f, "`{kernel}` differs from its scalar reference: {report}")
            }
            Self::UnknownIsa { name } => write!(
                f,
                "unknown instruction set `{name}`; the valid values, also for QKERNEL_ISA, are \
                 scalar, sse4, avx2, avx512, neon, simd128"
            ),
            Self::UnsupportedIsa { isa } => {
                write!(
                    f,
                    "this CPU cannot run the instruction set `{isa}`; `Isa::available` lists those that it can"
                )
            }
            Self::UnknownDType { name } => {
                write!(
                    f,
                    "unknown dtype `{name}`; the dtypes are {}",
                    DType::ALL[0]
                )?;
                DType::ALL[1..]
                    .iter()
                    .try_for_each(|dtype| write!(f, ", {dtype}"))
            }
            Self::UnknownOnnxType { number } => {
                write!(f, "ONNX type number {number} has no matching dtype")
            }
            Self::NoMatchingDType { name, library } => {
                write!(f, "{library} has no dtype that matches `{name}`")
            }
            Self::WrongDowncast { dtype, target } => {
                write!(
                    f,
                    "cannot downcast {dtype} elements to {target}; converting them takes a cast"
                )
            }
            Self::RankTooHigh { rank, max } => {
                write!(f, "a shape has {rank} dimensions, but the limit is {max}")
            }
            Self::RankMismatch { list, len, rank } => {
                write!(
                    f,
                    "expected {rank} {list}, one per dimension, but got {len}"
                )
            }
            Self::ShapeTooLarge { shape } => {
                write!(f, "the size of shape {shape:?} does not fit isize")
            }
            Self::StridesTooLarge { shape, strides } => {
                write!(
                    f,
                    "shape {shape:?} with strides {strides:?} reaches further than fits isize"
                )
            }
            Self::LengthMismatch {
                shape,
                expected,
                len,
            } => {
                write!(
                    f,
                    "shape {shape:?} needs {expected} elements, but the slice has {len}"
                )
            }
            Self::ByteLengthMismatch {
                shape,
                dtype,
                expected,
                len,
            } => {
                write!(
                    f,
                    "shape {shape:?} of {dtype} needs {expected} bytes, but the buffer has {len}"
                )
            }
            Self::ViewOutOfBounds {
                shape,
                strides,
                offset,
                len,
            } => write!(
                f,
                "shape {shape:?} with strides {strides:?} at offset {offset} reaches outside a buffer of {len} elements"
            ),
            Self::NullPointer => f.write_str("a view that has elements was given a null pointer"),
            Self::Overlap { shape, strides } => {
                write!(
                    f,
                    "elements overlap in a mutable view of shape {shape:?} with strides {strides:?}"
                )
            }
            Self::OverlapUndecided { shape, strides } => write!(
                f,
                "cannot rule out that elements overlap in a mutable view of shape {shape:?} with strides {strides:?}; \
                 let each stride exceed the reach of the smaller ones"
            ),
            Self::AxisOutOfRange { axis, rank } => {
                write!(f, "axis {axis} is out of range for {rank} dimensions")
            }
            Self::IndexOutOfBounds { axis, index, len } => {
                write!(
                    f,
                    "index {index} is out of bounds for axis {axis} of length {len}"
                )
            }
            Self::RangeOutOfBounds {
                axis,
                start,
                end,
                len,
            } => {
                write!(
                    f,
                    "{start}..{end} is not a range within axis {axis} of length {len}"
                )
            }
            Self::ZeroStep { axis } => write!(f, "the step along axis {axis} is zero"),
            Self::RepeatedAxis { axes } => write!(f, "permutation {axes:?} names an axis twice"),
            Self::ReshapeMismatch { shape, target } => {
                write!(
                    f,
                    "cannot reshape {shape:?} to {target:?}: the numbers of elements differ"
                )
            }
            Self::ReshapeNeedsCopy {
                shape,
                strides,
                target,
            } => write!(
                f,
                "cannot reshape {shape:?} with strides {strides:?} to {target:?} without a copy; call `to_tensor` first"
            ),
            Self::CannotBroadcast { shape, target } => {
                write!(f, "shape {shape:?} does not broadcast to {target:?}")
            }
            Self::IncompatibleShapes { a, b } => {
                write!(f, "shapes {a:?} and {b:?} do not broadcast together")
            }
            Self::CannotReinterpret {
                dtype,
                target,
                shape,
                strides,
                reason,
            } => write!(
                f,
                "cannot reinterpret {dtype} of shape {shape:?} with strides {strides:?} as \
                 {target}: {reason}"
            ),
            Self::SplitSharesByte { dtype, axis, index } => {
                write!(
                    f,
                    "splitting a {dtype} view at {index} along axis {axis} could put one byte in both parts"
                )
            }
            Self::UninitializedRead => f.write_str("a view of uninitialised memory cannot be read"),
            Self::AllocationFailed { bytes } => write!(f, "failed to allocate {bytes} bytes"),
        }
    }
}
