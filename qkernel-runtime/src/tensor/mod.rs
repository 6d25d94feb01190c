//! Tensors and views.
//!
//! `Layout` does the arithmetic on shapes and strides, and touches no memory. `Window` adds a pointer and a dtype.
//! Neither is generic: the public types add only a lifetime and an element type.

mod access;
mod buffer;
mod layout;
mod methods;
mod overlap;
mod owned;
mod print;
mod raw;
mod reinterpret;
mod shapes;
mod transfer;
mod transform;
mod view;
mod view_mut;
mod window;

pub(crate) use layout::Layout;
pub use layout::MAX_RANK;
pub use owned::Tensor;
pub use raw::Raw;
pub use shapes::{broadcast_shapes, signed_strides};
pub(crate) use transfer::Transfer;
pub use view::View;
pub use view_mut::ViewMut;
pub(crate) use window::check_downcast;
