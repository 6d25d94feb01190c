//! Every operation, on every back end that the CPU has, against scalar Rust.

#[macro_use]
mod harness;

mod conversions;
mod floats;
mod integers;
mod memory;
mod samples;
