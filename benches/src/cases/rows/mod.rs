//! Rows of a model's activations, timed per input element. Expected sums are computed in `f64`.

mod matrix;
mod norms;
mod reductions;
mod rope;

use qkernel_runtime::bf16;

use crate::case::Named;
use crate::cases::dynamic::dynamic_quantize;
use matrix::WIDTH;

pub(super) const COMPARED: &[Named] = &[
    ("rms_norm_f32", norms::rms_norm::<f32>),
    ("rms_norm_bf16", norms::rms_norm::<bf16>),
    ("layer_norm_f32", |n| norms::layer_norm(WIDTH, n)),
    ("layer_norm_f32_384", |n| norms::layer_norm(384, n)),
    ("softmax_f32", |n| norms::softmax(WIDTH, n)),
    ("softmax_f32_64", |n| norms::softmax(64, n)),
    ("add_rms_norm_i8", norms::add_rms_norm),
    ("quantize_rows_i8", reductions::quantize_rows),
    ("dynamic_quantize_u8", dynamic_quantize),
    ("rope_pairs", rope::pairs),
    ("rope_halves", rope::halves),
    ("argmax_f32", reductions::argmax),
    ("sum_rows_f32", |n| reductions::sum(1, n)),
    ("sum_columns_f32", |n| reductions::sum(0, n)),
];

pub(super) const EXTRA: &[Named] = &[("softmax_f32_one_row", |n| norms::softmax(n, n))];
