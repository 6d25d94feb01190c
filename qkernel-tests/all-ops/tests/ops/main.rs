//! `concat`, calibration and the allocating ops, against plain scalar code.

mod allocating;
mod allocations;
mod calibrate;
mod calibrate_extremes;
mod concat;
mod copy;
mod dynamic_quantize;
mod normalize;
mod quantize;
mod ranges;
mod reduce;
#[path = "../../../tests/runtime/stack.rs"]
mod stack;
mod support;

// An unoptimised build takes the loops from there, and need not compile them again.
use qkernel_all_ops as _;
