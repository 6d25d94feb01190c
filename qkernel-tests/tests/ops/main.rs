//! The built-in ops, through their run-time dispatch.

mod cases;
