//! The same preprocessing in plain Rust.

use image::DynamicImage;

use crate::arguments::Region;
use crate::{DEVIATION, MEAN, Result, SCALE, ZERO_POINT};

pub fn check(image: &DynamicImage, region: &Region, planes: &[f32], codes: &[i8]) -> Result<()> {
    // Widening multiplies an 8-bit sample by 257, so its fraction of the full range is the same.
    let rgb = image.to_rgb16();
    let width = region.columns.len();
    let height = region.rows.len();
    for (index, got) in planes
        .iter()
        .copied()
        .zip(codes.iter().copied())
        .enumerate()
    {
        let channel = index / (width * height);
        let x = region.columns.start + index % width;
        let y = region.rows.start + index / width % height;
        let fraction = f32::from(rgb[(x as u32, y as u32)][channel]) / 65535.0;
        let value = (fraction - MEAN[channel]) / DEVIATION[channel];
        let code = ((value / SCALE).round_ties_even() + f32::from(ZERO_POINT)) as i8;
        let wanted = (value, code);
        if got != wanted {
            let difference = format!("{got:?}; plain arithmetic gives {wanted:?}");
            return Err(format!("channel {channel} at ({x}, {y}) is {difference}").into());
        }
    }
    Ok(())
}
