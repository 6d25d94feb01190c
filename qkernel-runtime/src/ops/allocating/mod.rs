//! Ops that return a new tensor, in place of writing an output.
//!
//! | Form | The result's dtype | Options |
//! |---|---|---|
//! | `op::<T>(..)` | `T` | the defaults |
//! | `op_with::<T>(&options, ..)` | `T` | given |
//! | `op_dyn(&options, .., dtype)` | `dtype`, at run time | given |
//!
//! Where the operands decide the result's dtype there is no `T` and no `_dyn` form: [`Dyn`] operands give a `Dyn`
//! result.
//!
//! ```
//! use qkernel_runtime::ops::{Calibration, allocating};
//! use qkernel_runtime::prelude::*;
//!
//! let weights = Tensor::from_slice(&[7.0_f32, -3.0, 1.0, 14.0], &[2, 2])?;
//! let rows = Granularity::PerAxis { axis: 0 };
//! let quantized = allocating::quantize::<i4>(&weights, Calibration::Symmetric, rows)?;
//! assert_eq!(quantized.scale().as_slice(), [1.0, 2.0]);
//! assert_eq!(allocating::dequantize_linear::<f32>(&quantized)?.as_slice(), [7.0, -3.0, 0.0, 14.0]);
//! # Ok::<(), Error>(())
//! ```

mod concat;
mod convert;
mod quantize;
mod result;

pub use self::concat::*;
pub use self::convert::*;
pub use self::quantize::*;
#[cfg(doc)]
use crate::Dyn;
