//! The same preprocessing in plain Rust.

use image::DynamicImage;

use crate::arguments::Region;
use crate::{DEVIATION, MEAN, Result, SCALE, ZERO_POINT};

pub fn check(image: &DynamicImage, region: &Region, codes: &[i8]) -> Result<()> {
    // Widening multiplies an 8-bit sample by 257, so its fraction of the full range is the same.
    let (rgb, width, height) = (image.to_rgb16(), region.columns.len(), region.rows.len());
    for (index, &code) in codes.iter().enumerate() {
        let channel = index / (width * height);
        let (x, y) = (
            region.columns.start + index % width,
            region.rows.start + index / width % height,
        );
        let value = (f32::from(rgb[(x as u32, y as u32)][channel]) / 65535.0 - MEAN[channel])
            / DEVIATION[channel];
        let wanted = ((value / SCALE).round_ties_even() + f32::from(ZERO_POINT)) as i8;
        if code != wanted {
            return Err(format!(
                "channel {channel} at ({x}, {y}) is {code}; plain arithmetic gives {wanted}"
            )
            .into());
        }
    }
    Ok(())
}
