//! Hints to the optimiser.

/// Marks the calling branch as rare. The call itself is optimised away.
#[cold]
#[inline]
pub(crate) fn rarely() {}
