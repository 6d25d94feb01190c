//! Prepares a PNG or JPEG for a vision model: crops it, and turns interleaved samples into
//! normalised planar floats, in one pass. For an int8 model, it then quantises those.
//!
//! ```text
//! cargo run --release --example preprocess_image \
//!     [-- IMAGE] [--region X,Y,WIDTH,HEIGHT] [--output FILE] [--floats]
//! ```

mod arguments;
mod check;
mod files;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use image::{DynamicImage, Rgb, RgbImage};
use qkernel_runtime::prelude::*;

use crate::arguments::{Arguments, Region};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// ImageNet's statistics for red, green and blue.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];
/// The quantisation of an int8 model's input, which spans every normalised value.
const SCALE: f32 = 0.018_658_448;
const ZERO_POINT: i8 = -14;

#[qkernel(input = [u8, u16])]
fn normalize(pixel: [Input; 3], mean: Param<[f32; 3]>, deviation: Param<[f32; 3]>) -> [f32; 3] {
    core::array::from_fn(|c| (pixel[c] as f32 / Input::MAX as f32 - mean[c]) / deviation[c])
}

/// Returns floats of shape `[3, height, width]`.
fn preprocess(image: &DynamicImage, region: &Region) -> Result<Tensor<f32>> {
    let channels = image.color().channel_count();
    let dtype = match image.color().bytes_per_pixel() / channels {
        1 => DType::U8,
        2 => DType::U16,
        _ => return Err("only 8- and 16-bit samples are supported".into()),
    };
    // The `image` feature makes this `View::try_from(image)`.
    let shape = [
        image.height() as usize,
        image.width() as usize,
        channels.into(),
    ];
    let interleaved = View::from_bytes_dyn(dtype, image.as_bytes(), &shape)?;

    // Alpha is left out, and a grey sample stands for all three colours.
    let colors = if channels < 3 { 0..1 } else { 0..3 };
    let height = region.rows.len();
    let width = region.columns.len();
    let pixels = interleaved
        .region(&[region.rows.clone(), region.columns.clone(), colors])?
        .broadcast(&[height, width, 3])?;
    let mut planes = Tensor::zeros(&[3, height, width])?;
    normalize(
        pixels,
        &MEAN,
        &DEVIATION,
        planes.view_mut()?.permute(&[1, 2, 0])?,
    )?;
    Ok(planes)
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse(std::env::args_os()) {
        Ok(arguments) => run(&arguments).map_err(|error| format!("error: {error}\n")),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => Err(error.to_string()),
    };
    if let Err(message) = outcome {
        eprint!("{message}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(arguments: &Arguments) -> Result<()> {
    if let (Some(image), Some(output)) = (&arguments.image, &arguments.output) {
        files::check_distinct(image, output)?;
    }
    let images = match &arguments.image {
        Some(path) => vec![files::read_image(path)?],
        None => generated(),
    };
    let mut last = None;
    for image in &images {
        let width = image.width();
        let height = image.height();
        let region = Region::within(arguments.region, width as usize, height as usize)?;
        let planes = preprocess(image, &region)?;
        let mut codes = Tensor::<i8>::zeros(planes.shape())?;
        ops::quantize_linear(&planes, Quantized::new(&mut codes, SCALE, ZERO_POINT))?;
        check::check(image, &region, planes.as_slice(), codes.as_slice())?;
        println!(
            "{width}x{height} {:?}, columns {:?}, rows {:?} -> f32 and i8 {:?}, equal to plain arithmetic",
            image.color(),
            region.columns,
            region.rows,
            codes.shape()
        );
        last = Some((planes, codes));
    }
    if let (Some(path), Some((planes, codes))) = (&arguments.output, last) {
        let (bytes, what, params) = if arguments.saves_floats {
            (planes.as_bytes(), "floats", String::new())
        } else {
            (
                codes.as_bytes(),
                "codes",
                format!(" (scale {SCALE}, zero point {ZERO_POINT})"),
            )
        };
        std::fs::write(path, bytes)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        println!("Saved the {what} to {}{params}.", path.display());
    }
    Ok(())
}

/// One picture as grey, RGBA, 16-bit RGB and 8-bit RGB.
fn generated() -> Vec<DynamicImage> {
    let picture = DynamicImage::from(RgbImage::from_fn(640, 480, |x, y| {
        Rgb([x as u8, y as u8, (x ^ y) as u8])
    }));
    vec![
        picture.to_luma8().into(),
        picture.to_rgba8().into(),
        picture.to_rgb16().into(),
        picture,
    ]
}
