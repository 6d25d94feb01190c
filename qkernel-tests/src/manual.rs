//! Makes doctests of the Rust snippets in the README and the manual.

#[doc = include_str!("../../README.md")]
mod readme {}

#[doc = include_str!("../../docs/calling.md")]
mod calling {}

#[doc = include_str!("../../docs/cookbook.md")]
mod cookbook {}

#[doc = include_str!("../../docs/embedding.md")]
mod embedding {}

#[doc = include_str!("../../docs/language.md")]
mod language {}

#[doc = include_str!("../../docs/migrating.md")]
mod migrating {}

#[doc = include_str!("../../docs/numerics.md")]
mod numerics {}

#[doc = include_str!("../../docs/ops.md")]
mod ops {}

#[doc = include_str!("../../docs/tensors.md")]
mod tensors {}

#[doc = include_str!("../../docs/tutorial.md")]
mod tutorial {}
