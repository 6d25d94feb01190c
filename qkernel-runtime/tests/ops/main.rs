//! `concat`, calibration and the allocating ops, against plain scalar code.

mod allocating;
mod allocations;
mod calibrate;
mod concat;
mod dynamic_quantize;
mod support;
