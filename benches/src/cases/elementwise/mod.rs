//! Cases in which each element of the output depends on one of each input.

mod calibrate;
pub mod fused;
pub mod linear;
pub mod plain;
pub mod quantized;
pub mod region;

use fused::Channels;
use linear::{dequantize, quantize};
use qkernel_runtime::prelude::*;
use region::Region;

use crate::case::Named;
use crate::cases::dynamic::dynamic_quantize;
use crate::scales::Layout;

/// The cases that the peer harness has too, with the same shapes, params and ranges of data.
///
/// In a `_tiled` case the peers get their params repeated along a row. qkernel makes the same call as in the untiled.
pub const COMPARED: &[Named] = &[
    ("dq_u8_f32", |n| {
        dequantize::<u8, f32, f32>(Layout::Tensor, n)
    }),
    ("dq_i8_f32_axis0", |n| {
        dequantize::<i8, f32, f32>(Layout::Axis0, n)
    }),
    ("dq_i8_f32_last", |n| {
        dequantize::<i8, f32, f32>(Layout::Last, n)
    }),
    ("dq_i8_f16", |n| {
        dequantize::<i8, f16, f16>(Layout::Tensor, n)
    }),
    ("dq_i32_f32", |n| {
        dequantize::<i32, f32, f32>(Layout::Tensor, n)
    }),
    ("dq_i4_f32_block_last", |n| {
        dequantize::<i4, f32, f32>(Layout::BlockLast, n)
    }),
    ("dq_i4_f32_block_axis0", |n| {
        dequantize::<i4, f32, f32>(Layout::BlockAxis0, n)
    }),
    ("dq_i4_f16_block_last", |n| {
        dequantize::<i4, f16, f16>(Layout::BlockLast, n)
    }),
    ("dq_i4_f16_block_axis0", |n| {
        dequantize::<i4, f16, f16>(Layout::BlockAxis0, n)
    }),
    ("dq_fp8_f32", |n| {
        dequantize::<f8e4m3fn, f32, f32>(Layout::Tensor, n)
    }),
    ("q_f32_u8", |n| {
        quantize::<f32, u8>(Layout::Tensor, Scaling::Divide, n)
    }),
    ("q_f32_i8_axis0", |n| {
        quantize::<f32, i8>(Layout::Axis0, Scaling::Divide, n)
    }),
    ("q_f32_i8_last", |n| {
        quantize::<f32, i8>(Layout::Last, Scaling::Divide, n)
    }),
    ("q_f16_i8", |n| {
        quantize::<f16, i8>(Layout::Tensor, Scaling::Divide, n)
    }),
    ("q_f32_i4_block_last", |n| {
        quantize::<f32, i4>(Layout::BlockLast, Scaling::Divide, n)
    }),
    ("q_f32_i4_block_axis0", |n| {
        quantize::<f32, i4>(Layout::BlockAxis0, Scaling::Divide, n)
    }),
    ("q_f32_fp8", |n| {
        quantize::<f32, f8e4m3fn>(Layout::Tensor, Scaling::Divide, n)
    }),
    ("q_dynamic_u8", dynamic_quantize),
    ("requant_u8", quantized::requantize::<u8>),
    ("requant_i8", quantized::requantize::<i8>),
    ("qadd_u8", quantized::add::<u8>),
    ("qadd_i8", quantized::add::<i8>),
    ("qmul_u8", quantized::multiply::<u8>),
    ("qmul_i8", quantized::multiply::<i8>),
    ("qconcat_u8", quantized::concat::<u8>),
    ("qconcat_i8", quantized::concat::<i8>),
    ("qsigmoid_u8", quantized::sigmoid_u8),
    ("qexp_i8", quantized::exp_i8),
    ("sat_add_u8", plain::add::<u8>),
    ("sat_sub_u8", plain::subtract::<u8>),
    ("sat_mul_u8", plain::multiply::<u8>),
    ("sat_mul_u8_scaled", fused::multiply_by_param_scale),
    ("sat_div_u8", plain::divide::<u8>),
    ("sat_sub_u16", plain::subtract::<u16>),
    ("sat_mul_u16", plain::multiply::<u16>),
    ("sat_div_u16", plain::divide::<u16>),
    ("exp_f32", plain::exp::<f32>),
    ("log_f32", plain::log::<f32>),
    ("sin_f32", plain::sin::<f32>),
    ("rsqrt_f32", plain::rsqrt::<f32>),
    ("round_f32", plain::round::<f32>),
    ("exp_f16", plain::exp::<f16>),
    ("log_f16", plain::log::<f16>),
    ("sin_f16", plain::sin::<f16>),
    ("rsqrt_f16", plain::rsqrt::<f16>),
    ("cast_f32_f16", plain::cast::<f32, f16>),
    ("cast_f16_f32", plain::cast::<f16, f32>),
    ("chain_add_gelu", fused::gelu),
    ("chain_add_sigmoid", fused::sigmoid),
    ("chain_image_f32", |n| {
        fused::image(DType::F32, Channels::Interleaved, n)
    }),
    ("chain_image_f32_tiled", |n| {
        fused::image(DType::F32, Channels::Interleaved, n)
    }),
    ("chain_image_i8", |n| {
        fused::image(DType::I8, Channels::Interleaved, n)
    }),
    ("chain_image_i8_tiled", |n| {
        fused::image(DType::I8, Channels::Interleaved, n)
    }),
];

/// The cases that the peer harness lacks.
pub const EXTRA: &[Named] = &[
    ("q_f32_u8_reciprocal", |n| {
        quantize::<f32, u8>(Layout::Tensor, Scaling::Reciprocal, n)
    }),
    ("sat_mul_u8_over_255", fused::multiply_by_constant_scale),
    ("image_planar_f32", |n| {
        fused::image(DType::F32, Channels::Planar, n)
    }),
    ("image_planar_i8", |n| {
        fused::image(DType::I8, Channels::Planar, n)
    }),
    ("image_to_planar_f32", |n| {
        fused::image(DType::F32, Channels::ToPlanar, n)
    }),
    ("image_to_planar_i8", |n| {
        fused::image(DType::I8, Channels::ToPlanar, n)
    }),
    ("calibrate_u8", |n| calibrate::min_max_u8(Layout::Tensor, n)),
    ("calibrate_u8_axis0", |n| {
        calibrate::min_max_u8(Layout::Axis0, n)
    }),
    ("calibrate_u8_block_last", |n| {
        calibrate::min_max_u8(Layout::BlockLast, n)
    }),
    ("calibrate_i8_axis0", |n| {
        calibrate::symmetric(DType::I8, Layout::Axis0, n)
    }),
    ("calibrate_i8_last", |n| {
        calibrate::symmetric(DType::I8, Layout::Last, n)
    }),
    ("calibrate_i4_block_last", |n| {
        calibrate::symmetric(DType::I4, Layout::BlockLast, n)
    }),
    ("calibrate_i4_block_axis0", |n| {
        calibrate::symmetric(DType::I4, Layout::BlockAxis0, n)
    }),
    ("roi_add_256", |n| Region::inside(256).saturating_add(n)),
    ("roi_add_256_contiguous", |n| {
        Region::whole(256).saturating_add(n)
    }),
    ("roi_add_300", |n| Region::inside(300).saturating_add(n)),
    ("roi_add_300_contiguous", |n| {
        Region::whole(300).saturating_add(n)
    }),
    ("roi_add_1000", |n| Region::inside(1000).saturating_add(n)),
    ("roi_add_1000_contiguous", |n| {
        Region::whole(1000).saturating_add(n)
    }),
    ("roi_dq_256", |n| Region::inside(256).dequantize(n)),
    ("roi_dq_256_contiguous", |n| {
        Region::whole(256).dequantize(n)
    }),
    ("roi_dq_300", |n| Region::inside(300).dequantize(n)),
    ("roi_dq_300_contiguous", |n| {
        Region::whole(300).dequantize(n)
    }),
    ("roi_dq_1000", |n| Region::inside(1000).dequantize(n)),
    ("roi_dq_1000_contiguous", |n| {
        Region::whole(1000).dequantize(n)
    }),
    ("roi_q_256", |n| Region::inside(256).quantize(n)),
    ("roi_q_256_contiguous", |n| Region::whole(256).quantize(n)),
    ("roi_q_300", |n| Region::inside(300).quantize(n)),
    ("roi_q_300_contiguous", |n| Region::whole(300).quantize(n)),
    ("roi_q_1000", |n| Region::inside(1000).quantize(n)),
    ("roi_q_1000_contiguous", |n| Region::whole(1000).quantize(n)),
];
