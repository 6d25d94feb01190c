//! The built-in ops, through their run-time dispatch.

mod bytes;
mod cases;
mod combinations;
mod policies;
mod refusals;
