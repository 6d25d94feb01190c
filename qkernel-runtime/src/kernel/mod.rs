//! The runtime's side of a kernel: what the macro describes, and how a call finds its code.

pub(crate) mod call;
pub(crate) mod code;
pub(crate) mod describe;
pub(crate) mod loops;
mod samples;
pub(crate) mod scalar;
pub(crate) mod signature;
mod verify;
