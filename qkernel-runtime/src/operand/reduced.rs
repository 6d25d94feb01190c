//! The result that has a value for each group.

use core::convert::Infallible;
use core::marker::PhantomData;

/// In a spec, a result with one `T` for each group. A call passes any output with that many.
///
/// The macro knows the name by its spelling, so it needs no import, and has no values.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// #[qkernel(group = 2)]
/// fn to_unit(x: f32) -> (f32, Reduced<f32>) {
///     let peak = x.abs().reduce_max();
///     (x / peak, peak)
/// }
///
/// let mut units = [0.0_f32; 4];
/// let mut peaks = [0.0_f32; 2];
/// to_unit(&[1.0_f32, -4.0, 8.0, 2.0], (&mut units, &mut peaks))?;
/// assert_eq!(units, [0.25, -1.0, 1.0, 0.25]);
/// assert_eq!(peaks, [4.0, 8.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Reduced<T>(Infallible, PhantomData<T>);
