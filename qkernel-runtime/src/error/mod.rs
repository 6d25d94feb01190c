//! The one error type of the runtime.

mod message;

use alloc::string::String;
use alloc::vec::Vec;

use crate::dtype::DType;
use crate::isa::Isa;

/// Why a call was refused. No output has been written when one is returned.
///
/// Each variant carries the offending values, and its message shows them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A kernel is not declared for the operands' dtypes.
    #[non_exhaustive]
    UndeclaredCombination {
        /// The name of the kernel or op.
        kernel: &'static str,
        /// Each operand's name and type.
        given: String,
        /// The combinations that it is declared for.
        declared: Vec<String>,
    },
    /// A kernel's spec does not list the policy that was asked for.
    #[non_exhaustive]
    UndeclaredPolicy {
        /// The name of the kernel or op.
        kernel: &'static str,
        /// `"round"`, `"clamp"` or `"scaling"`.
        key: &'static str,
        /// The policy asked for.
        policy: String,
        /// The policies listed.
        declared: Vec<String>,
    },
    /// An input does not broadcast to the output's shape.
    #[non_exhaustive]
    ShapeMismatch {
        /// The operand's name.
        operand: &'static str,
        /// Its shape.
        shape: Vec<usize>,
        /// The output's shape.
        output: Vec<usize>,
    },
    /// An output does not have the shape that the other arguments give it.
    #[non_exhaustive]
    OutputShape {
        /// The output's name.
        operand: &'static str,
        /// Its shape.
        shape: Vec<usize>,
        /// The shape needed.
        expected: Vec<usize>,
    },
    /// An input of `concat` differs from the output in rank, or along another axis than the joined one.
    #[non_exhaustive]
    ConcatShape {
        /// The input's position among the inputs.
        index: usize,
        /// Its shape.
        shape: Vec<usize>,
        /// The output's shape.
        output: Vec<usize>,
        /// The joined axis, counted from the first.
        axis: usize,
    },
    /// The inputs of `concat` do not add up to the output along the joined axis.
    #[non_exhaustive]
    ConcatLength {
        /// The joined axis, counted from the first.
        axis: usize,
        /// The sum of the inputs' lengths along it.
        total: usize,
        /// The output's length along it.
        output: usize,
    },
    /// A param does not have the shape that its granularity asks for.
    #[non_exhaustive]
    ParamShape {
        /// The operand's name.
        operand: &'static str,
        /// Which of its params: `"scale"`, `"zero point"`, or the `"value"` of a `Param`.
        part: &'static str,
        /// The shape given.
        shape: Vec<usize>,
        /// The shape needed, unless there is just one element.
        expected: Vec<usize>,
    },
    /// A param has several values, but no axis to lay them along.
    #[non_exhaustive]
    MissingAxis {
        /// The operand's name.
        operand: &'static str,
        /// Which of its params: `"scale"`, `"zero point"`, or the `"value"` of a `Param`.
        part: &'static str,
        /// The shape of the values.
        shape: Vec<usize>,
    },
    /// The axis given for an operand is outside `-rank..rank`.
    #[non_exhaustive]
    OperandAxis {
        /// The operand's name.
        operand: &'static str,
        /// The axis given.
        axis: isize,
        /// The number of dimensions.
        rank: usize,
    },
    /// A block size is 0.
    #[non_exhaustive]
    ZeroBlockSize {
        /// The operand's name.
        operand: &'static str,
    },
    /// A zero point has another dtype than its codes.
    #[non_exhaustive]
    ZeroPointDType {
        /// The operand's name.
        operand: &'static str,
        /// The zero point's dtype.
        dtype: DType,
        /// The codes' dtype.
        expected: DType,
    },
    /// Float codes have a zero point other than 0.
    #[non_exhaustive]
    FloatZeroPoint {
        /// The operand's name.
        operand: &'static str,
        /// The codes' dtype.
        dtype: DType,
        /// The first such zero point.
        value: f64,
    },
    /// An input is `InPlace`, but the output is uninitialised.
    #[non_exhaustive]
    InPlaceUninitialized {
        /// The operand's name.
        operand: &'static str,
    },
    /// An input is `InPlace`, but the first result is `Reduced`, or its array length is another.
    #[non_exhaustive]
    InPlaceMismatch {
        /// The input.
        operand: &'static str,
    },
    /// An operand does not hold the arrays that the kernel declares.
    #[non_exhaustive]
    ArrayShape {
        /// The operand.
        operand: &'static str,
        /// Its shape.
        shape: Vec<usize>,
        /// The length of each array.
        len: usize,
    },
    /// A `Param<[T; N]>` is not `N` adjacent entries.
    #[non_exhaustive]
    TableShape {
        /// The operand.
        operand: &'static str,
        /// Its shape.
        shape: Vec<usize>,
        /// `N`.
        len: usize,
    },
    /// A `Reduced` result uses a param that changes inside a group.
    #[non_exhaustive]
    ParamVariesInGroup {
        /// The param.
        operand: &'static str,
    },
    /// A group has no elements, and one of the kernel's reductions has no value for that.
    #[non_exhaustive]
    EmptyGroup {
        /// The first `Reduced` result.
        operand: &'static str,
    },
    /// A group has more elements than the kernel's ranges allow for.
    #[non_exhaustive]
    GroupTooLong {
        /// The elements in a group.
        len: usize,
        /// The most that it may have.
        max: u64,
    },
    /// An argument of an op, or an element of one, is not among the values that the op takes.
    #[non_exhaustive]
    InvalidValue {
        /// The operand's name.
        operand: &'static str,
        /// The value given.
        value: String,
        /// What the op takes.
        expected: String,
    },
    /// Vector code disagreed with the scalar reference, which is a fault in qkernel or in the Rust compiler.
    #[non_exhaustive]
    VerificationFailed {
        /// The name of the kernel or op.
        kernel: &'static str,
        /// The combination, instruction set, operands and results.
        report: String,
    },
    /// The name is not that of an instruction set.
    #[non_exhaustive]
    UnknownIsa {
        /// The name given.
        name: String,
    },
    /// The instruction set that was asked for is one that this CPU cannot run.
    #[non_exhaustive]
    UnsupportedIsa {
        /// The instruction set asked for.
        isa: Isa,
    },
    /// The name is not that of a [`DType`].
    #[non_exhaustive]
    UnknownDType {
        /// The name given.
        name: String,
    },
    /// ONNX's type number has no [`DType`].
    #[non_exhaustive]
    UnknownOnnxType {
        /// The number given.
        number: i32,
    },
    /// A type has no counterpart in the library that it is converted for.
    #[non_exhaustive]
    NoMatchingDType {
        /// The type's name.
        name: String,
        /// The library that lacks it.
        library: &'static str,
    },
    /// A tensor or view was downcast to another dtype than it holds.
    #[non_exhaustive]
    WrongDowncast {
        /// The dtype that it holds.
        dtype: DType,
        /// The dtype asked for.
        target: DType,
    },
    /// A shape has more than `MAX_RANK` dimensions.
    #[non_exhaustive]
    RankTooHigh {
        /// The number of dimensions given.
        rank: usize,
        /// The most that are supported.
        max: usize,
    },
    /// A list that needs one entry per dimension has another length.
    #[non_exhaustive]
    RankMismatch {
        /// What the list holds, such as `"strides"`.
        list: &'static str,
        /// Its length.
        len: usize,
        /// The number of dimensions.
        rank: usize,
    },
    /// A shape's size, in elements or in bytes, does not fit `isize`.
    #[non_exhaustive]
    ShapeTooLarge {
        /// The shape given.
        shape: Vec<usize>,
    },
    /// Strides reach further, in elements or in bytes, than fits `isize`.
    #[non_exhaustive]
    StridesTooLarge {
        /// The shape given.
        shape: Vec<usize>,
        /// The strides given.
        strides: Vec<isize>,
    },
    /// A contiguous slice does not have exactly as many elements as its shape.
    #[non_exhaustive]
    LengthMismatch {
        /// The shape given.
        shape: Vec<usize>,
        /// The number of elements in that shape.
        expected: usize,
        /// The number of elements given.
        len: usize,
    },
    /// A contiguous buffer does not have exactly as many bytes as its shape and dtype need.
    #[non_exhaustive]
    ByteLengthMismatch {
        /// The shape given.
        shape: Vec<usize>,
        /// The dtype given.
        dtype: DType,
        /// The number of bytes that they need.
        expected: usize,
        /// The number of bytes given.
        len: usize,
    },
    /// A strided view reaches outside its buffer.
    #[non_exhaustive]
    ViewOutOfBounds {
        /// The shape given.
        shape: Vec<usize>,
        /// The strides given.
        strides: Vec<isize>,
        /// The offset given.
        offset: usize,
        /// The number of elements in the buffer.
        len: usize,
    },
    /// A view that has elements was given a null pointer.
    #[non_exhaustive]
    NullPointer,
    /// Two elements of a mutable view are the same memory.
    #[non_exhaustive]
    Overlap {
        /// The shape given.
        shape: Vec<usize>,
        /// The strides given.
        strides: Vec<isize>,
    },
    /// A mutable view's dimensions interleave so intricately that the bounded search for an overlap did not finish.
    #[non_exhaustive]
    OverlapUndecided {
        /// The shape given.
        shape: Vec<usize>,
        /// The strides given.
        strides: Vec<isize>,
    },
    /// An axis is outside `-rank..rank`.
    #[non_exhaustive]
    AxisOutOfRange {
        /// The axis given.
        axis: isize,
        /// The number of dimensions.
        rank: usize,
    },
    /// An index is past the end of its axis.
    #[non_exhaustive]
    IndexOutOfBounds {
        /// The axis, counted from the first.
        axis: usize,
        /// The index given.
        index: usize,
        /// The length of the axis.
        len: usize,
    },
    /// A range is reversed, or ends past the end of its axis.
    #[non_exhaustive]
    RangeOutOfBounds {
        /// The axis, counted from the first.
        axis: usize,
        /// The start of the range.
        start: usize,
        /// The exclusive end of the range.
        end: usize,
        /// The length of the axis.
        len: usize,
    },
    /// A step along an axis is zero.
    #[non_exhaustive]
    ZeroStep {
        /// The axis, counted from the first.
        axis: usize,
    },
    /// A permutation names an axis twice.
    #[non_exhaustive]
    RepeatedAxis {
        /// The permutation given.
        axes: Vec<isize>,
    },
    /// A reshape would change the number of elements.
    #[non_exhaustive]
    ReshapeMismatch {
        /// The present shape.
        shape: Vec<usize>,
        /// The shape asked for.
        target: Vec<usize>,
    },
    /// No strides give a view the new shape.
    #[non_exhaustive]
    ReshapeNeedsCopy {
        /// The present shape.
        shape: Vec<usize>,
        /// The present strides.
        strides: Vec<isize>,
        /// The shape asked for.
        target: Vec<usize>,
    },
    /// A view does not broadcast to a shape by NumPy's rules.
    #[non_exhaustive]
    CannotBroadcast {
        /// The present shape.
        shape: Vec<usize>,
        /// The shape asked for.
        target: Vec<usize>,
    },
    /// Two shapes do not broadcast together by NumPy's rules.
    #[non_exhaustive]
    IncompatibleShapes {
        /// The first shape.
        a: Vec<usize>,
        /// The second shape.
        b: Vec<usize>,
    },
    /// A view's bytes cannot be seen as another dtype.
    #[non_exhaustive]
    CannotReinterpret {
        /// The view's dtype.
        dtype: DType,
        /// The dtype asked for.
        target: DType,
        /// The view's shape.
        shape: Vec<usize>,
        /// The view's strides.
        strides: Vec<isize>,
        /// What stands in the way.
        reason: &'static str,
    },
    /// The two parts of a packed mutable view could share a byte.
    #[non_exhaustive]
    SplitSharesByte {
        /// The view's dtype.
        dtype: DType,
        /// The axis, counted from the first.
        axis: usize,
        /// Where the second part would start.
        index: usize,
    },
    /// A view of uninitialised memory was to be read.
    #[non_exhaustive]
    UninitializedRead,
    /// The allocator refused a request.
    #[non_exhaustive]
    AllocationFailed {
        /// The size asked for.
        bytes: usize,
    },
}

// Every call returns a `Result`, so a large error would slow the successful ones too.
const _: () = assert!(size_of::<Error>() < 96);

impl core::error::Error for Error {}
