//! Conversions from other formats' dtypes and other crates' arrays. Each crate is behind the
//! feature of its name.
//!
//! A feature stays tied to one version of its crate. A later, incompatible version gets a feature and a file of its
//! own, such as `ndarray-0_18`, so that adding it breaks nobody.

#[cfg(feature = "image")]
mod image;
mod names;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "safetensors")]
mod safetensors;
