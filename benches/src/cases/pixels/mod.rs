//! Images, timed per pixel. The integer formulas are OpenCV's.

mod channels;
mod colour;
mod floats;
mod image;
mod statistics;

use crate::case::Named;

pub(super) const COMPARED: &[Named] = &[
    ("rgb_to_bgr", channels::rgb_to_bgr),
    ("rgba_to_rgb", channels::rgba_to_rgb),
    ("split_rgb", channels::split_rgb),
    ("merge_rgb", channels::merge_rgb),
    ("rgb_to_grey", colour::rgb_to_grey),
    ("rgb_to_ycrcb", colour::rgb_to_ycrcb),
    ("nv12_to_rgb", colour::nv12_to_rgb),
    ("premultiply", colour::premultiply),
    ("hwc_to_chw_f32", floats::hwc_to_chw),
    ("chw_to_hwc_u8", floats::chw_to_hwc),
    ("color_matrix", colour::color_matrix),
    ("lut_rgb", colour::lut_rgb),
    ("in_range_rgb", colour::in_range_rgb),
    ("gamma_f32", floats::gamma),
    ("complex_mul_f32", floats::complex_mul),
    ("transpose_u8", channels::transpose::<u8>),
    ("transpose_f32", channels::transpose::<f32>),
    ("sum_u8", statistics::sum),
    ("min_max_u8", statistics::min_max),
    ("mean_std_rgb", statistics::mean_std),
    ("squared_error_u8", statistics::squared_error),
];

/// Other ways to write the same.
pub(super) const EXTRA: &[Named] = &[("nv12_to_rgb_by_pixel", colour::nv12_to_rgb_by_pixel)];
