//! The arithmetic of one map, as the macro writes it.

use super::interface::Interface;
use super::position::Position;
use super::step::{Mode, Step};
use crate::simd::Simd;

/// A map's vector code: values in, values out.
///
/// # Safety
/// The functions name only the links, channels and hoisted values of `INTERFACE`, each in the way
/// and at the width that it declares, and only the parts that lie within a step. They load an
/// element before they store it, since an input may be an output.
pub unsafe trait Program {
    /// What the functions read and write.
    const INTERFACE: Interface;

    /// Whether it has a [`lead`](Self::lead).
    const HAS_LEAD: bool = false;

    /// Holds each slot: a channel of a param, or an entry of a table, that the others read.
    #[inline(always)]
    fn hold<S: Simd, M: Mode>(_at: &mut Step<'_, S, M>) {}

    /// Restores each hoisted value.
    #[inline(always)]
    fn restore<S: Simd, M: Mode>(_at: &mut Step<'_, S, M>) {}

    /// Computes the hoisted values from the slots, and keeps each. Its unit is at least 4 bytes.
    #[inline(always)]
    fn prepare<S: Simd, M: Mode>(_simd: S, _at: &mut Step<'_, S, M>) {}

    /// Starts on a step's elements, and holds what `step` needs to finish them. It stores nothing.
    #[inline(always)]
    fn lead<S: Simd, M: Mode>(_simd: S, _at: &mut Step<'_, S, M>) {}

    /// Computes and stores one step's elements.
    #[inline(always)]
    fn step<S: Simd, M: Mode>(_simd: S, _at: &Step<'_, S, M>) {}
}

/// The scalar code that a program's vector code must agree with.
///
/// # Safety
/// As for a [`Program`]. Each value has the type of an integer or float of its link's width.
pub unsafe trait Reference: Program {
    /// Computes and stores one element, from the IR as lowered.
    fn element(at: &Position<'_>);
}
