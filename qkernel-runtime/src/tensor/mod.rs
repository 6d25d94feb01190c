//! Tensors and views.
