//! The kernel language against plain Rust, on every instruction set.
//!
//! The scalar reference shares its lowering with the vector code, so `verify` cannot show that either means what the
//! body says. These tests do.

#[macro_use]
mod harness;

mod arrays;
mod control;
mod floats;
mod groups;
mod integers;
mod limits;
mod load_store;
mod long_bodies;
mod scopes;
#[path = "../../../tests/common/sum.rs"]
mod sum;
mod verify;
