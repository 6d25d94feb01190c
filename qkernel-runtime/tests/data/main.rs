//! Dtypes, tensors and views, through the public API.

mod allocator;
mod dtypes;
mod interop;
mod minifloat;
mod model;
mod printing;
mod random_views;
mod reinterpret;
mod shapes;
mod tensors;
mod views;

/// Asserts that `result` is an error with this message.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, qkernel_runtime::Error>, message: &str) {
    assert_eq!(result.expect_err("should be refused").to_string(), message);
}
