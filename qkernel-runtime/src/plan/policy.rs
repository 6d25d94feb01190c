//! The values of the ports through which a loop takes its policies at run time.

use alloc::format;
use alloc::string::ToString;

use crate::abi::rounding;
use crate::abi::routine::Role;
use crate::dtype::DType;
use crate::error::Error;
use crate::options::Options;
use crate::policy::Clamp;

/// The widened value of such a port, for a first result of `dtype`. `None` if the range that the
/// options name holds no value of that dtype.
#[inline]
pub(crate) fn value(role: Role, options: &Options, dtype: DType) -> Option<u64> {
    // A value of 32 bits fills both halves, as that of any param does.
    let narrow = |value: u32| u64::from(value) << 32 | u64::from(value);
    if role == Role::Round {
        return Some(narrow(rounding::number(options.round.unwrap_or_default())));
    }
    let (mut least, mut greatest) = dtype.integer_range()?;
    if let Some(Clamp::Range { min, max }) = options.clamp {
        least = least.max(min);
        greatest = greatest.min(max);
    }
    let bound = if role == Role::Min { least } else { greatest };
    (least <= greatest).then(|| match dtype.bits() {
        64 => bound as u64,
        _ => narrow(bound as u32),
    })
}

/// The error for a call that has no [`value`].
#[cold]
pub(super) fn empty_range(options: &Options, dtype: DType) -> Error {
    let (least, greatest) = dtype.integer_range().unwrap_or_default();
    Error::InvalidValue {
        operand: "clamp",
        value: options.clamp.unwrap_or_default().to_string(),
        expected: format!("a range that meets {least}..={greatest}"),
    }
}
