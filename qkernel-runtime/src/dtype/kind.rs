//! The kinds of number that the table of dtypes names.

/// What a dtype's codes mean.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Boolean,
    Unsigned,
    Signed,
    /// `f32` or `f64`.
    Float,
    /// A narrower float: the bits of its exponent and of its fraction, its bias, and the rest.
    Mini(u32, u32, i32, Specials),
}

/// How a format spends the codes that are not finite numbers.
#[derive(Clone, Copy)]
pub(super) enum Specials {
    /// The code after the greatest is infinity, and the rest are NaN.
    Ieee,
    /// The highest magnitude is NaN.
    HighestIsNan,
    /// The code of negative zero is NaN.
    NegativeZeroIsNan,
    /// Every code is finite.
    None,
    /// There is no sign and no zero, and the highest code is NaN.
    ExponentOnly,
}
