//! `concat`, calibration and the allocating ops, against plain scalar code.

mod allocating;
mod allocations;
#[path = "../../../tests/common/allocator.rs"]
mod allocator;
mod calibrate;
mod calibrate_extremes;
mod concat;
mod copy;
mod dynamic_quantize;
mod normalize;
mod quantize;
mod ranges;
mod reduce;
#[path = "../../../tests/common/stack.rs"]
mod stack;
#[path = "../../../tests/common/sum.rs"]
mod sum;
mod support;

// An unoptimised build takes the loops from there, and need not compile them again.
use qkernel_all_ops as _;
