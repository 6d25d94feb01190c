//! The manual. Start with the [`tutorial`], or with a recipe of the [`cookbook`].

// The pages are written as plain Markdown, where brackets and unmarked code mean nothing more.
#![allow(rustdoc::broken_intra_doc_links, rustdoc::invalid_rust_codeblocks)]

#[doc = qkernel_macros::manual_page!(tutorial)]
pub mod tutorial {}

#[doc = qkernel_macros::manual_page!(cookbook)]
pub mod cookbook {}

#[doc = qkernel_macros::manual_page!(language)]
pub mod language {}

#[doc = qkernel_macros::manual_page!(numerics)]
pub mod numerics {}

#[doc = qkernel_macros::manual_page!(math)]
pub mod math {}

#[doc = qkernel_macros::manual_page!(tensors)]
pub mod tensors {}

#[doc = qkernel_macros::manual_page!(calling)]
pub mod calling {}

#[doc = qkernel_macros::manual_page!(ops)]
pub mod ops {}

#[doc = qkernel_macros::manual_page!(embedding)]
pub mod embedding {}

#[doc = qkernel_macros::manual_page!(migrating)]
pub mod migrating {}

#[doc = qkernel_macros::manual_page!(performance)]
pub mod performance {}

#[doc = qkernel_macros::manual_page!(backends)]
pub mod backends {}

#[doc = qkernel_macros::manual_page!(limits)]
pub mod limits {}

#[doc = qkernel_macros::manual_page!(architecture)]
pub mod architecture {}
