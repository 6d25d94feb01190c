//! The built-in ops. Each is declared with [`qkernel`](crate::qkernel) and called as any kernel is: inputs first and
//! the output last, with a `_with` form that takes [`Options`](crate::Options).
//!
//! Operands may be strided, broadcast or [`Dyn`](crate::Dyn), and [`InPlace`](crate::InPlace) unless the op calibrates
//! or only reduces. A program compiles only the dtypes that it calls an op with, and a typed call with dtypes that the
//! op lacks does not build.
//!
//! ```
//! use qkernel_runtime::prelude::*;
//!
//! let mut codes = [0_i8; 4];
//! ops::quantize_linear(&[-1.0_f32, 0.26, 0.75, 99.0], Quantized::symmetric(&mut codes, 0.5_f32))?;
//! assert_eq!(codes, [-2, 1, 2, 127]);
//!
//! ops::add(InPlace, 100_i8, &mut codes)?;
//! assert_eq!(codes, [98, 101, 102, 127]);
//! # Ok::<(), Error>(())
//! ```
//!
//! ```compile_fail,E0080
//! qkernel_runtime::ops::exp(&[1_u8], &mut [0_u8]).unwrap(); // The error lists the dtypes that `exp` takes.
//! ```

pub mod allocating;
mod arithmetic;
mod calibrate;
mod cast;
mod concat;
mod copy;
mod define;
mod dequantize;
mod fixed_point;
mod normalize;
mod quantize;
mod reduce;
mod requantize;
mod unary;

pub use arithmetic::*;
pub use calibrate::dynamic::{dynamic_quantize_linear, dynamic_quantize_linear_with};
pub use calibrate::fit::Calibration;
pub use calibrate::fused::{quantize, quantize_with};
pub use calibrate::{calibrate, calibrate_symmetric, calibrate_symmetric_with, calibrate_with};
pub use cast::{cast, cast_with};
pub use concat::{Rescale, concat, concat_with, concat_with_rescale};
pub use copy::{copy, copy_with};
pub use dequantize::{dequantize_linear, dequantize_linear_with};
pub use fixed_point::{FixedRounding, requantize_fixed, requantize_fixed_with};
pub use normalize::{layer_norm, layer_norm_with, rms_norm, rms_norm_with, softmax, softmax_with};
pub use quantize::{quantize_linear, quantize_linear_with, quantize_linear_with_precision};
pub use reduce::{
    argmax, argmax_with, argmin, argmin_with, reduce_max, reduce_max_with, reduce_mean,
    reduce_mean_with, reduce_min, reduce_min_with, reduce_sum, reduce_sum_with,
};
pub use requantize::{requantize, requantize_with};
pub use unary::*;
