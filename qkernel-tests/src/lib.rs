//! What the behaviour tests and the conformance runner share. Nothing here needs files or threads.

#[cfg(feature = "ops")]
pub mod cases;
pub mod data;
#[cfg(feature = "ops")]
pub mod dispatch;
#[cfg(doctest)]
mod manual;
